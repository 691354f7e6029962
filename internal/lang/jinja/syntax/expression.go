package syntax

import "strings"

// tuple parses items with commas between them. One item without a comma is just itself.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.peek().is(",") {
		return first
	}
	tuple := &Tuple{first.Pos(), []Expr{first}}
	for p.accept(",") && p.peek().kind != tokenEnd && !p.peek().is(")", "in") {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

func (p *parser) expression() Expr {
	p.descend()
	needs := p.file.Needs
	expr := p.or()
	for p.peek().is("if") {
		cond := &Cond{Offset: p.next().at, Then: expr, Test: p.or()}
		if p.accept("else") {
			cond.Else = p.expression()
		}
		expr, p.file.Needs = cond, needs
	}
	p.depth--
	return expr
}

// chain parses operators of one precedence. In Jinja they all group from the left, even **.
func (p *parser) chain(operand func() Expr, operators ...string) Expr {
	left := operand()
	for p.peek().is(operators...) {
		op := p.next()
		left = &Binary{op.at, op.text, left, operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.chain(p.and, "or") }
func (p *parser) and() Expr     { return p.chain(p.not, "and") }
func (p *parser) sum() Expr     { return p.chain(p.concat, "+", "-") }
func (p *parser) product() Expr { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.chain(p.piped, "**") }

func (p *parser) not() Expr {
	if p.peek().is("not") {
		return p.prefixed(p.not)
	}
	return p.comparison()
}

func (p *parser) prefixed(operand func() Expr) Expr {
	p.descend()
	op := p.next()
	node := &Unary{op.at, op.text, operand()}
	p.depth--
	return node
}

func (p *parser) comparison() Expr {
	first := p.sum()
	var rest []Comparison
	for {
		op := p.peek()
		if op.is("not") && p.second().is("in") {
			op.text = "not in"
			p.next()
		} else if !op.is("==", "!=", "<", "<=", ">", ">=", "in") {
			break
		}
		p.next()
		rest = append(rest, Comparison{op.at, op.text, p.sum()})
	}
	if rest == nil {
		return first
	}
	return &Compare{first.Pos(), first, rest}
}

func (p *parser) concat() Expr {
	first := p.product()
	if !p.peek().is("~") {
		return first
	}
	node := &Concat{first.Pos(), []Expr{first}}
	for p.accept("~") {
		node.Parts = append(node.Parts, p.product())
	}
	return node
}

// piped parses an operand and the filters and tests after it.
func (p *parser) piped() Expr {
	for expr := p.signed(); ; {
		switch t := p.peek(); {
		case t.is("|"):
			expr = p.filters(expr)
		case t.is("is"):
			expr = p.test(expr)
		case t.is("("):
			expr = p.call(expr)
		default:
			return expr
		}
	}
}

func (p *parser) signed() Expr {
	if p.peek().is("-", "+") {
		return p.prefixed(p.signed)
	}
	return p.postfix(p.primary())
}

func (p *parser) filters(of Expr) Expr {
	for p.accept("|") {
		of = p.apply(Filter, of)
	}
	return of
}

func (p *parser) test(of Expr) Expr {
	at := p.next().at
	negated := p.accept("not")
	test := p.apply(Test, of)
	if negated {
		return &Unary{at, "not", test}
	}
	return test
}

func (p *parser) apply(kind Kind, of Expr) Expr {
	name := p.name()
	node := &Apply{Offset: name.at, Kind: kind, Of: of, Name: name.text}
	for p.accept(".") {
		node.Name += "." + p.name().text
	}
	if !p.guarded {
		p.file.Needs = append(p.file.Needs, node)
	}
	switch t := p.peek(); {
	case t.is("("):
		node.Args = p.arguments()
	case kind == Filter || t.is("else", "or", "and"):
	case t.is("is"):
		fail(t.at, "tests cannot be chained with 'is'")
	case t.kind == tokenName || t.kind == tokenString || t.kind == tokenNumber || t.is("[", "{"):
		node.Positional = []Expr{p.postfix(p.primary())}
	}
	return node
}

func (p *parser) postfix(expr Expr) Expr {
	for {
		switch t := p.peek(); {
		case t.is("."):
			expr = p.attribute(expr)
		case t.is("["):
			expr = p.subscript(expr)
		case t.is("("):
			expr = p.call(expr)
		default:
			return expr
		}
	}
}

func (p *parser) attribute(of Expr) Expr {
	p.next()
	if index, ok := p.peek().value.(int64); ok {
		at := p.next().at
		return &Item{at, of, &Const{at, index}}
	}
	name := p.name()
	return &Attr{name.at, of, name.text}
}

func (p *parser) subscript(of Expr) Expr {
	at := p.next().at
	var keys []Expr
	p.separated("]", func() { keys = append(keys, p.key()) })
	if len(keys) == 1 {
		return &Item{at, of, keys[0]}
	}
	return &Item{at, of, &Tuple{at, keys}}
}

func (p *parser) key() Expr {
	at, start := p.peek().at, p.bound()
	if !p.accept(":") {
		if start == nil {
			p.unexpected("an expression")
		}
		return start
	}
	slice := &Slice{Offset: at, Start: start, Stop: p.bound()}
	if p.accept(":") {
		slice.Step = p.bound()
	}
	return slice
}

func (p *parser) bound() Expr {
	if p.peek().is(":", "]", ",") {
		return nil
	}
	return p.expression()
}

func (p *parser) call(callee Expr) Expr { return &Call{callee.Pos(), callee, p.arguments()} }

func (p *parser) arguments() (args Args) {
	p.expect("(")
	p.separated(")", func() {
		switch t := p.peek(); {
		case args.StarStar != nil:
			fail(t.at, "no argument may follow one with **")
		case p.accept("**"):
			args.StarStar = p.expression()
		case args.Star == nil && p.accept("*"):
			args.Star = p.expression()
		case t.kind == tokenName && p.second().is("="):
			if Binds(args.Named, t.text) {
				fail(t.at, "the argument '%s' is given twice", t.text)
			}
			p.tokens = p.tokens[2:]
			args.Named = append(args.Named, Binding{t.text, p.expression()})
		case args.Star != nil || args.Named != nil:
			fail(t.at, "a positional argument may not follow a named one, or one with *")
		default:
			args.Positional = append(args.Positional, p.expression())
		}
	})
	return args
}

func (p *parser) primary() Expr {
	switch t := p.peek(); {
	case t.kind == tokenName:
		return p.identifier()
	case t.kind == tokenNumber:
		return &Const{t.at, p.next().value}
	case t.kind == tokenString:
		var text strings.Builder
		for p.peek().kind == tokenString {
			text.WriteString(p.next().text)
		}
		return &Const{t.at, text.String()}
	case p.accept("("):
		return p.parenthesized(t.at)
	case p.accept("["):
		list := &List{Offset: t.at}
		p.separated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case p.accept("{"):
		return p.dict(t.at)
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) parenthesized(at Offset) Expr {
	if p.accept(")") {
		return &Tuple{Offset: at}
	}
	p.descend()
	inner := p.tuple(p.expression)
	p.depth--
	p.expect(")")
	return inner
}

func (p *parser) dict(at Offset) Expr {
	dict := &Dict{Offset: at}
	p.separated("}", func() {
		key := p.expression()
		if _, nested := key.(*Dict); nested || !p.accept(":") {
			fail(key.Pos(), "expected 'key: value' in these braces; inside a tag, a variable needs no {{ }}")
		}
		dict.Keys, dict.Values = append(dict.Keys, key), append(dict.Values, p.expression())
	})
	return dict
}

func (p *parser) identifier() Expr {
	t := p.next()
	if v, ok := constant(t.text); ok {
		return &Const{t.at, v}
	}
	switch t.text {
	case "varargs":
		p.reads.varargs++
	case "kwargs":
		p.reads.kwargs++
	case "caller":
		p.reads.caller++
	}
	return &Name{t.at, t.text}
}

func constant(name string) (any, bool) {
	switch name {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	}
	return nil, name == "none" || name == "None"
}
