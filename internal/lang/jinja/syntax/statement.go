package syntax

import (
	"slices"
	"strings"
)

const tagNames = `if for set do macro call filter with autoescape block extends include import from print raw
	break continue profile load_yaml load_json load_text import_yaml import_json import_text`

// statement parses a tag after its name, and returns nil if there is no such tag.
func (p *parser) statement(tag token) Node {
	switch tag.text {
	case "if":
		return p.ifTag(tag)
	case "for":
		return p.forTag(tag)
	case "set":
		return p.setTag(tag)
	case "do":
		return &Do{tag.at, p.tuple(p.expression)}
	case "print":
		return p.printTag(tag)
	case "break", "continue":
		return p.loopControl(tag)
	case "macro":
		macro := &Macro{Offset: tag.at, Name: p.variable(), Params: p.parameters()}
		return p.macroBody(macro, tag, "endmacro")
	case "call":
		return p.callTag(tag)
	case "filter":
		return &Capture{Offset: tag.at, Filter: p.filters(p.apply(Filter, nil)), Body: p.scopedBody(tag, "endfilter")}
	case "with":
		return p.withTag(tag)
	case "autoescape":
		return &Autoescape{tag.at, p.expression(), p.scopedBody(tag, "endautoescape")}
	case "block":
		return p.blockTag(tag)
	case "extends":
		if p.inScope {
			fail(tag.at, "'extends' works only at the top level of a template")
		}
		return &Extends{tag.at, p.expression()}
	case "include":
		return p.includeTag(tag)
	case "from":
		return p.fromTag(tag)
	case "import", "import_yaml", "import_json", "import_text":
		_, format, _ := strings.Cut(tag.text, "_")
		template := p.expression()
		p.expect("as")
		return &Import{Offset: tag.at, Template: template, Format: format, Target: p.variable(), WithContext: p.context(false)}
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		return &Load{tag.at, strings.TrimPrefix(tag.text, "load_"), p.target(p.primary), p.detachedBody(tag, "endload")}
	case "profile":
		p.expect("as")
		p.expression()
		body, _ := p.body(tag, p.place, "endprofile")
		return &Profile{tag.at, body}
	}
	return nil
}

func (p *parser) ifTag(tag token) Node {
	node, inside := &If{Offset: tag.at}, p.place
	inside.guarded = true
	for end := "elif"; end != "endif"; {
		var branch Branch
		if end == "else" {
			branch.Body, end = p.body(tag, inside, "endif")
		} else {
			needs := p.file.Needs
			branch.Test = p.tuple(p.or)
			p.file.Needs = needs
			branch.Body, end = p.body(tag, inside, "endif", "elif", "else")
		}
		node.Branches = append(node.Branches, branch)
	}
	return node
}

func (p *parser) forTag(tag token) Node {
	node := &For{Offset: tag.at, Target: p.target(p.primary)}
	p.expect("in")
	node.Items = p.tuple(p.or)
	if p.accept("if") {
		node.Filter = p.expression()
	}
	node.Recursive = p.accept("recursive")
	var end string
	if node.Body, end = p.body(tag, place{inLoop: true, inScope: true}, "endfor", "else"); end == "else" {
		node.Else = p.scopedBody(tag, "endfor")
	}
	return node
}

func (p *parser) loopControl(tag token) Node {
	if !p.inLoop {
		fail(tag.at, "'%s' is outside a loop", tag.text)
	}
	if tag.text == "break" {
		return &Break{tag.at}
	}
	return &Continue{tag.at}
}

func (p *parser) setTag(tag token) Node {
	target := p.target(func() Expr {
		if p.peek().kind != tokenName || !p.second().is(".") {
			return p.primary()
		}
		namespace := p.primary()
		return &Attr{p.next().at, namespace, p.name().text}
	})
	if p.accept("=") {
		return &Set{tag.at, target, p.tuple(p.expression)}
	}
	if p.peek().is("[", ".") {
		fail(p.peek().at, "'set' cannot assign to an item; use `do mapping.update({key: value})`")
	}
	return &Capture{tag.at, target, p.filters(nil), p.scopedBody(tag, "endset")}
}

func (p *parser) target(item func() Expr) Expr {
	target := p.tuple(item)
	checkTarget(target)
	return target
}

func checkTarget(target Expr) {
	switch target := target.(type) {
	case *Name, *Attr:
	case *Tuple:
		for _, item := range target.Items {
			checkTarget(item)
		}
	default:
		fail(target.Pos(), "only a name can be assigned to")
	}
}

// variable parses a name that is being defined.
func (p *parser) variable() string {
	t := p.name()
	if _, reserved := constant(t.text); reserved {
		fail(t.at, "'%s' cannot be assigned to", t.text)
	}
	return t.text
}

func (p *parser) printTag(tag token) Node {
	all := &Concat{Offset: tag.at}
	for p.peek().kind != tokenEnd {
		if len(all.Parts) > 0 {
			p.expect(",")
		}
		all.Parts = append(all.Parts, p.expression())
	}
	return &Print{tag.at, all}
}

func (p *parser) withTag(tag token) Node {
	node := &With{Offset: tag.at}
	for p.peek().kind != tokenEnd {
		if len(node.Sets) > 0 {
			p.expect(",")
		}
		target := p.target(p.primary)
		p.expect("=")
		node.Sets = append(node.Sets, Set{target.Pos(), target, p.expression()})
	}
	node.Body = p.scopedBody(tag, "endwith")
	return node
}

func (p *parser) parameters() []Binding {
	var params []Binding
	p.expect("(")
	p.separated(")", func() {
		at, param := p.peek().at, Binding{Name: p.variable()}
		if Binds(params, param.Name) {
			fail(at, "the parameter '%s' is there twice", param.Name)
		}
		if p.accept("=") {
			param.Value = p.expression()
		} else if len(params) > 0 && params[len(params)-1].Value != nil {
			fail(at, "the parameter '%s' needs a default, since the one before it has one", param.Name)
		}
		params = append(params, param)
	})
	return params
}

// Binds reports whether one of the bindings has this name.
func Binds(bindings []Binding, name string) bool {
	return slices.ContainsFunc(bindings, func(b Binding) bool { return b.Name == name })
}

func (p *parser) macroBody(macro *Macro, tag token, end string) *Macro {
	before := p.reads
	macro.Body = p.detachedBody(tag, end)
	macro.Varargs = p.reads.varargs > before.varargs && !Binds(macro.Params, "varargs")
	macro.Kwargs = p.reads.kwargs > before.kwargs && !Binds(macro.Params, "kwargs")
	macro.Caller = p.reads.caller > before.caller && !Binds(macro.Params, "caller")
	return macro
}

func (p *parser) callTag(tag token) Node {
	caller := &Macro{Offset: tag.at, Name: "caller"}
	if p.peek().is("(") {
		caller.Params = p.parameters()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(tag.at, "'call' needs a call, such as name()")
	}
	return &CallBlock{tag.at, call, p.macroBody(caller, tag, "endcall")}
}

func (p *parser) blockTag(tag token) Node {
	block := &Block{Offset: tag.at, Name: p.name().text, Scoped: p.accept("scoped"), Required: p.accept("required")}
	if slices.ContainsFunc(p.file.Blocks, func(b *Block) bool { return b.Name == block.Name }) {
		fail(tag.at, "the block '%s' is defined twice", block.Name)
	}
	p.file.Blocks = append(p.file.Blocks, block)
	block.Body = p.detachedBody(tag, "endblock")
	p.accept(block.Name)
	for _, node := range block.Body {
		if text, ok := node.(*Text); block.Required && (!ok || strings.TrimSpace(text.Text) != "") {
			fail(node.Pos(), "a required block may hold only comments and white space")
		}
	}
	return block
}

func (p *parser) includeTag(tag token) Node {
	node := &Include{Offset: tag.at, Template: p.expression()}
	if node.IgnoreMissing = p.accept("ignore"); node.IgnoreMissing {
		p.expect("missing")
	}
	node.WithContext = p.context(true)
	return node
}

func (p *parser) fromTag(tag token) Node {
	node := &Import{Offset: tag.at, Template: p.expression()}
	p.expect("import")
	for more := true; more && !p.atContext(); more = p.accept(",") {
		at, name := p.peek().at, p.variable()
		if strings.HasPrefix(name, "_") {
			fail(at, "'%s' cannot be imported: a name that starts with an underscore is private", name)
		}
		alias := name
		if p.accept("as") {
			alias = p.variable()
		}
		node.Names = append(node.Names, Imported{at, name, alias})
	}
	node.WithContext = p.context(false)
	return node
}

func (p *parser) atContext() bool { return p.peek().is("with", "without") && p.second().is("context") }

// context parses an optional `with context` or `without context`.
func (p *parser) context(byDefault bool) bool {
	if !p.atContext() {
		return byDefault
	}
	with := p.next().is("with")
	p.next()
	return with
}
