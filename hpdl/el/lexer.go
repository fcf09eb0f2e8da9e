package el

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	tokenSymbol  tokenKind = iota // an operator or a bracket
	tokenName                     // an identifier
	tokenLiteral                  // a string, a number, true, false or null
)

type token struct {
	kind        tokenKind
	offset, end int
	text        string // a name, or a symbol with "and" spelt "&&" and so on
	value       Value  // of a literal
}

var (
	wordSymbols = map[string]string{
		"and": "&&", "or": "||", "not": "!", "div": "/", "mod": "%",
		"eq": "==", "ne": "!=", "lt": "<", "gt": ">", "le": "<=", "ge": ">=",
		"empty": "empty", "instanceof": "instanceof",
	}
	wordLiterals = map[string]Value{"true": true, "false": false, "null": nil}
	longSymbols  = []string{"&&", "||", "==", "!=", "<=", ">=", "+=", "->", "${"}
)

// lex reads the tokens of the expression that opens at text[open], up to and
// including its closing brace.
func lex(text string, open int) ([]token, error) {
	window := text[:min(len(text), open+MaxExpression)]
	tokens := make([]token, 0, 4)
	for at := open + len("${"); ; {
		at = skip(window, at, isSpace)
		tok, err := lexToken(window, at)
		switch {
		case tok.end >= len(window) && len(window) < len(text) && tok.text != "}":
			return nil, syntaxErrorf(open, "this expression is longer than %d KB; close it with }, or split it", MaxExpression>>10)
		case at == len(window):
			return nil, syntaxErrorf(open, `this ${ is never closed; add }, or write \${ for the text itself`)
		case err != nil:
			return nil, err
		}
		tokens = append(tokens, tok)
		if tok.text == "}" {
			return tokens, nil
		}
		at = tok.end
	}
}

func lexToken(text string, at int) (token, error) {
	rest := text[at:]
	for _, symbol := range longSymbols {
		if strings.HasPrefix(rest, symbol) {
			return token{offset: at, end: at + len(symbol), text: symbol}, nil
		}
	}
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case r == '\'' || r == '"':
		return lexString(text, at)
	case isDigit(r), r == '.' && len(rest) > 1 && isDigit(rune(rest[1])):
		return lexNumber(text, at)
	case isNameStart(r):
		return lexWord(text, at), nil
	}
	return token{offset: at, end: at + size, text: rest[:size]}, nil
}

func lexWord(text string, at int) token {
	tok := token{kind: tokenName, offset: at, end: skip(text, at, isNamePart)}
	if strings.HasPrefix(text[tok.end-1:], "${") {
		tok.end-- // a nested expression, which has its own error
	}
	tok.text = text[at:tok.end]
	if symbol, ok := wordSymbols[tok.text]; ok {
		tok.kind, tok.text = tokenSymbol, symbol
	} else if value, ok := wordLiterals[tok.text]; ok {
		tok.kind, tok.value = tokenLiteral, value
	}
	return tok
}

func lexString(text string, at int) (token, error) {
	var value strings.Builder
	for i := at + 1; i < len(text); i++ {
		c := text[i]
		if c == text[at] {
			return token{kind: tokenLiteral, offset: at, end: i + 1, value: value.String()}, nil
		}
		if c == '\\' && i+1 < len(text) {
			i++
			if c = text[i]; c != '\\' && c != '\'' && c != '"' {
				return token{}, syntaxErrorf(i-1, `in a string a backslash escapes only \, ' and "; write \\ for a backslash, as in '\\d'`)
			}
		}
		value.WriteByte(c)
	}
	return token{end: len(text)}, syntaxErrorf(at, "this string is never closed; add %c", text[at])
}

func lexNumber(text string, at int) (token, error) {
	whole := skip(text, at, isDigit)
	end := whole
	if strings.HasPrefix(text[end:], ".") {
		end = skip(text, end+1, isDigit)
	}
	if end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		digits := end + 1
		if digits < len(text) && (text[digits] == '+' || text[digits] == '-') {
			digits++
		}
		if after := skip(text, digits, isDigit); after > digits {
			end = after
		}
	}
	tok := token{kind: tokenLiteral, offset: at, end: end}
	if end > whole {
		tok.value, _ = parseDouble(text[at:end]) // the form was just checked
		return tok, nil
	}
	n, err := strconv.ParseInt(text[at:end], 10, 64)
	if err != nil {
		return tok, syntaxErrorf(at, "this whole number does not fit in 64 bits; quote it, or add .0")
	}
	tok.value = n
	return tok, nil
}

// skip returns the offset of the first rune at or after from that is not in the class.
func skip(text string, from int, in func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text[from:], in))
}

func isSpace(r rune) bool     { return r == ' ' || r == '\t' || r == '\n' || r == '\r' }
func isDigit(r rune) bool     { return '0' <= r && r <= '9' }
func isNameStart(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) }
func isNamePart(r rune) bool  { return isNameStart(r) || unicode.IsDigit(r) }
func isJoiner(r rune) bool    { return r == '.' || r == '-' }

// inCompound reports whether r can be part of a name such as "a.b-c".
func inCompound(r rune) bool { return isNamePart(r) || isJoiner(r) }
