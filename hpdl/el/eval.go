package el

// evaluator is the state of one evaluation of a template.
type evaluator struct {
	scope       Scope
	joinedEmpty bool // see Part.JoinedEmpty
	hasRead     bool // a variable or a member has been read; see method
	built       int  // bytes of text from functions and +=
}

// build accounts for a new string of the given size.
func (ev *evaluator) build(offset, size int) error {
	if ev.built += size; size > MaxText || ev.built > maxWork {
		return tooLong(offset)
	}
	return nil
}

// node is a piece of a parsed expression. Its offset is where its errors point.
type node interface {
	eval(ev *evaluator) (Value, error)
}

type literal struct{ value Value }

func (n *literal) eval(*evaluator) (Value, error) { return n.value, nil }

type variable struct {
	offset int
	name   string
}

func (n *variable) eval(ev *evaluator) (Value, error) {
	ev.hasRead = true
	if ev.scope.Lookup != nil {
		if value, ok := ev.scope.Lookup(n.name); ok {
			return value, nil
		}
	}
	if value, ok := ev.scope.Table.Constants[n.name]; ok {
		return normalize(value), nil
	}
	return nil, undefinedVariable(n.offset, n.name)
}

// member is base.key or base[key].
type member struct {
	offset    int
	base, key node
}

func (n *member) eval(ev *evaluator) (Value, error) {
	base, err := n.base.eval(ev)
	if err != nil || base == nil {
		return nil, err
	}
	key, err := n.key.eval(ev)
	if err != nil || key == nil {
		return nil, err
	}
	ev.hasRead = true
	value, err := index(base, key)
	return value, placed(n.offset, err)
}

// method is base.name(args). Oozie evaluates the operands but never runs the
// method. The result is null, or a failure if nothing has been read before,
// because Jasper then finds its "property resolved" flag still unset.
type method struct {
	offset   int
	base     node
	operands []node // the name, then the arguments
}

func (n *method) eval(ev *evaluator) (Value, error) {
	base, err := n.base.eval(ev)
	if err != nil || base == nil {
		return nil, err
	}
	if _, err := ev.all(n.operands); err != nil {
		return nil, err
	}
	if !ev.hasRead {
		return nil, coercionErrorf(n.offset, "methods cannot be called; use a function, such as trim(x) or replaceAll(x, 'a', 'b')")
	}
	return nil, nil
}

type call struct {
	offset int
	name   string
	args   []node
}

// eval finds the function only once the call is reached, as commons-el did.
func (n *call) eval(ev *evaluator) (Value, error) {
	f, err := ev.scope.Table.resolve(n.offset, n.name, len(n.args))
	if err != nil {
		return nil, err
	}
	args, err := ev.all(n.args)
	if err != nil {
		return nil, err
	}
	for i, param := range f.params {
		if args[i], err = coerce(args[i], param); err != nil {
			return nil, coercionErrorf(n.offset, "argument %d of %s(): %v", i+1, n.name, err)
		}
		if f.joins && args[i] == "" {
			ev.joinedEmpty = true
		}
	}
	value, err := f.call(ev.scope.Env, args)
	if err != nil {
		return nil, &FunctionError{faultf(n.offset, "%s(): %v", n.name, err), n.name, err}
	}
	text, _ := value.(string)
	return normalize(value), ev.build(n.offset, len(text))
}

type unary struct {
	offset  int
	op      string
	operand node
}

func (n *unary) eval(ev *evaluator) (Value, error) {
	value, err := n.operand.eval(ev)
	if err != nil {
		return nil, err
	}
	switch n.op {
	case "empty":
		return isEmpty(value), nil
	case "!":
		truth, err := toBool(value)
		return !truth, placed(n.offset, err)
	}
	value, err = negate(value)
	return value, placed(n.offset, err)
}

type binary struct {
	offset      int
	op          string
	left, right node
}

func (n *binary) eval(ev *evaluator) (Value, error) {
	left, err := n.left.eval(ev)
	if err != nil {
		return nil, err
	}
	if left == nil && (n.op == "<" || n.op == ">") {
		return false, nil // Jasper does not look at the other side
	}
	right, err := n.right.eval(ev)
	if err != nil {
		return nil, err
	}
	var value Value
	switch n.op {
	case "+=":
		a, b := toString(left), toString(right)
		if err := ev.build(n.offset, len(a)+len(b)); err != nil {
			return nil, err
		}
		ev.joinedEmpty = ev.joinedEmpty || a == "" || b == ""
		value = a + b
	case "==", "!=":
		var same bool
		same, err = equal(left, right)
		value = same == (n.op == "==")
	case "<", ">", "<=", ">=":
		value, err = ordered(n.op, left, right)
	default:
		value, err = arithmetic(n.op, left, right)
	}
	return value, placed(n.offset, err)
}

// logical is "or", which stops at true, or "and", which stops at false.
type logical struct {
	offset      int
	stopAt      bool
	left, right node
}

func (n *logical) eval(ev *evaluator) (Value, error) {
	truth, err := ev.truth(n.offset, n.left)
	if err != nil || truth == n.stopAt {
		return truth, err
	}
	return ev.truth(n.offset, n.right)
}

type choice struct {
	offset                int
	test, then, otherwise node
}

func (n *choice) eval(ev *evaluator) (Value, error) {
	truth, err := ev.truth(n.offset, n.test)
	if err != nil {
		return nil, err
	}
	if truth {
		return n.then.eval(ev)
	}
	return n.otherwise.eval(ev)
}

func (ev *evaluator) truth(offset int, n node) (bool, error) {
	value, err := n.eval(ev)
	if err != nil {
		return false, err
	}
	truth, err := toBool(value)
	return truth, placed(offset, err)
}

func (ev *evaluator) all(nodes []node) (Args, error) {
	values := make(Args, len(nodes))
	for i, n := range nodes {
		var err error
		if values[i], err = n.eval(ev); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// placed gives an operator's error, if there is one, its type and offset.
func placed(offset int, err error) error {
	if err == nil {
		return nil
	}
	return coercionErrorf(offset, "%v", err)
}
