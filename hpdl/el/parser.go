package el

import (
	"strings"
	"unicode/utf8"
)

// precedence ranks the binary operators, which all group to the left.
var precedence = map[string]int{
	"||": 1,
	"&&": 2,
	"==": 3, "!=": 3,
	"<": 4, ">": 4, "<=": 4, ">=": 4,
	"+=": 5,
	"+":  6, "-": 6,
	"*": 7, "/": 7, "%": 7,
}

// parser reads one expression by recursive descent. After its first error it
// sees only the closing brace, so every rule returns without further checks.
type parser struct {
	text        string
	open        int     // the offset of ${
	tokens      []token // what is left; the last is the closing brace
	uses        *Uses
	depth       int
	conditional int // how many enclosing operators may skip this place
	compoundEnd int // where the last dotted or dashed name ended
	err         *SyntaxError
}

// parseExpression reads the ${...} that opens at text[open], and adds to uses.
func parseExpression(text string, open int, uses *Uses) (expression, error) {
	tokens, err := lex(text, open)
	if err != nil {
		return expression{}, err
	}
	end, known := tokens[len(tokens)-1].end, len(uses.Variables)
	p := parser{text: text, open: open, tokens: tokens, uses: uses}
	root := p.choice()
	if !p.at("}") {
		p.unexpected("an operator or }")
	}
	if p.err != nil {
		return expression{}, p.err
	}
	return expression{offset: open, end: end, source: text[open:end], root: root, variables: uses.Variables[known:]}, nil
}

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	tok := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return tok
}

func (t token) is(symbol string) bool   { return t.kind == tokenSymbol && t.text == symbol }
func (p *parser) at(symbol string) bool { return p.peek(0).is(symbol) }

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(symbol, wanted string) {
	if !p.accept(symbol) {
		p.unexpected(wanted)
	}
}

func (p *parser) fail(err *SyntaxError) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

// nested parses one level deeper.
func (p *parser) nested(rule func() node) node {
	if p.depth > MaxNesting {
		p.fail(syntaxErrorf(p.peek(0).offset, "the expression is nested more than %d deep; simplify it", MaxNesting))
		return nil
	}
	p.depth++
	defer func() { p.depth-- }()
	return rule()
}

// choice parses a whole expression: test ? a : b, or anything tighter.
func (p *parser) choice() node {
	return p.nested(func() node {
		test := p.binary(1)
		if !p.at("?") {
			return test
		}
		n := &choice{offset: p.next().offset, test: test}
		p.conditional++
		calls := len(p.uses.Calls)
		n.then = p.choice()
		if !p.accept(":") {
			p.missingColon(p.uses.Calls[calls:])
		}
		n.otherwise = p.choice()
		p.conditional--
		return n
	})
}

func (p *parser) binary(lowest int) node {
	left := p.unary()
	for {
		op := p.peek(0)
		rank := precedence[op.text]
		if rank < lowest {
			return left
		}
		p.next()
		if op.text == "&&" || op.text == "||" {
			p.conditional++
			left = &logical{op.offset, op.text == "||", left, p.binary(rank + 1)}
			p.conditional--
		} else {
			left = &binary{op.offset, op.text, left, p.binary(rank + 1)}
		}
	}
}

func (p *parser) unary() node {
	if p.at("-") || p.at("!") || p.at("empty") {
		op := p.next()
		return &unary{op.offset, op.text, p.nested(p.unary)}
	}
	return p.suffixes(p.primary())
}

// suffixes parses any .name, [key] and .method(...) after a value.
func (p *parser) suffixes(base node) node {
	for {
		offset := p.peek(0).offset
		var key node
		switch {
		case p.accept("."):
			if p.peek(0).kind != tokenName {
				p.unexpected("a name after the dot")
			}
			key = &literal{p.next().text}
		case p.accept("["):
			key = p.choice()
			p.expect("]", "]")
		default:
			return base
		}
		if !p.at("(") {
			base = &member{offset, base, key}
			continue
		}
		name, _ := stringLiteral(key)
		p.uses.Methods = append(p.uses.Methods, Method{Name: name, Offset: offset})
		args, _ := p.arguments()
		base = &method{offset, base, append([]node{key}, args...)}
	}
}

func (p *parser) primary() node {
	switch tok := p.peek(0); {
	case tok.kind == tokenLiteral:
		return &literal{p.next().value}
	case tok.kind == tokenName && p.peek(1).is("("):
		return p.call(p.next().text, tok.offset)
	case tok.kind == tokenName && p.peek(1).is(":") && p.peek(2).kind == tokenName && p.peek(3).is("("):
		return p.call(p.next().text+p.next().text+p.next().text, tok.offset)
	case tok.kind == tokenName:
		return p.variable(p.next())
	case p.accept("("):
		inner := p.choice()
		p.expect(")", "an operator or )")
		return inner
	}
	p.unexpected("a value")
	return nil
}

func (p *parser) variable(tok token) node {
	use := Variable{Name: tok.text, Offset: tok.offset, Conditional: p.conditional > 0}
	if tok.offset >= p.compoundEnd {
		p.compoundEnd = skip(p.text, tok.offset, inCompound)
		if name := strings.TrimRightFunc(p.text[tok.offset:p.compoundEnd], isJoiner); name != tok.text {
			use.Compound = name
		}
	}
	p.uses.Variables = append(p.uses.Variables, use)
	return &variable{tok.offset, tok.text}
}

func (p *parser) call(name string, offset int) node {
	index := len(p.uses.Calls)
	p.uses.Calls = append(p.uses.Calls, Call{Name: name, Offset: offset, Conditional: p.conditional > 0})
	args, described := p.arguments()
	p.uses.Calls[index].Args = described
	return &call{offset, name, args}
}

func (p *parser) arguments() (args []node, described []Argument) {
	p.next() // the opening bracket
	if p.accept(")") {
		return nil, nil
	}
	for {
		use := Argument{Offset: p.peek(0).offset}
		arg := p.choice()
		use.Text, use.IsString = stringLiteral(arg)
		args, described = append(args, arg), append(described, use)
		if !p.accept(",") {
			p.expect(")", "a comma or )")
			return args, described
		}
	}
}

func stringLiteral(n node) (string, bool) {
	if l, ok := n.(*literal); ok {
		s, ok := l.value.(string)
		return s, ok
	}
	return "", false
}

// symbolRemedies advises on a symbol that is found where it cannot stand.
var symbolRemedies = map[string]string{
	"${": "expressions do not nest: inside ${...}, write a variable's name alone",
	"=":  "to compare, write == or eq",
	"&":  "write && or and",
	"|":  "write || or or",
	":":  "a function needs its brackets, as in wf:id()",
	";":  "write one expression in each ${...}",
	"->": "lambdas are not supported",
	"[":  "list literals are not supported",
	"{":  "set and map literals are not supported",
	"‘":  "use straight quotes", "’": "use straight quotes",
	"“": "use straight quotes", "”": "use straight quotes",
}

func (p *parser) unexpected(wanted string) {
	if p.err != nil {
		return
	}
	tok := p.peek(0)
	err := syntaxErrorf(tok.offset, "expected %s, found %s", wanted, describe(p.text[tok.offset:tok.end]))
	if remedy, ok := symbolRemedies[tok.text]; ok {
		err.addRemedy(remedy)
	} else if name := p.compoundAround(tok); name != "" {
		err.addRemedy("to use " + describe(name) + " as a name, quote it, as in wf:conf('a.b') or wf:actionData('a-b')")
	}
	p.fail(err)
}

// compoundAround returns the dotted or dashed name that tok is part of, if any.
func (p *parser) compoundAround(tok token) string {
	start := p.open + len(strings.TrimRightFunc(p.text[p.open:tok.offset], inCompound))
	end := skip(p.text, tok.offset, inCompound)
	name := p.text[start:end]
	if first, _ := utf8.DecodeRuneInString(name); end == tok.offset || !isNameStart(first) || !strings.ContainsFunc(name, isJoiner) {
		return ""
	}
	return name
}

// missingColon reports a ? with no colon. Like both of Oozie's engines, we read
// "c ? a : f(x)" as calling a:f, which needs explaining.
func (p *parser) missingColon(callsInBranch []Call) {
	for _, c := range callsInBranch {
		if prefix, _, ok := strings.Cut(c.Name, ":"); ok && !strings.HasPrefix(p.text[c.Offset:], c.Name) {
			p.fail(syntaxErrorf(c.Offset, "this reads as a call of %s(), which leaves ? without its colon; write (%s) in brackets", c.Name, prefix))
			return
		}
	}
	p.unexpected("the colon that goes with ?")
}
