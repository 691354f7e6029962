package jinja

import (
	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/value"
)

// unit is a running template together with those that it extends.
type unit struct {
	top      *scope
	imported map[string]bool      // top-level names that came by import, which are not passed on
	blocks   map[string][]version // the most derived first
	parent   *syntax.File         // set by extends, until the child has finished
	heirs    int                  // how many templates extend the one that is running
	extended site                 // the extends tag
}

// version is one template's definition of a block.
type version struct {
	*syntax.Block
	file *syntax.File
}

// template runs a file, which sees the variables of outer, and then the parents that it extends.
func (r *run) template(file *syntax.File, outer *scope) *unit {
	u, out := &unit{top: outer.child()}, r.out
	u.addBlocks(file)
	r.frame = frame{site: site{file: file}, unit: u}
	r.body(file.Body, u.top)
	for ; u.parent != nil; u.heirs++ {
		file, u.parent, r.out, r.site = u.parent, nil, out, u.extended
		r.enter(frame{site: site{file: file}, unit: u})
		r.body(file.Body, u.top)
	}
	for range u.heirs {
		r.leave()
	}
	return u
}

func (u *unit) addBlocks(file *syntax.File) {
	for _, block := range file.Blocks {
		if u.blocks == nil {
			u.blocks = map[string][]version{}
		}
		u.blocks[block.Name] = append(u.blocks[block.Name], version{block, file})
	}
}

func (r *run) extend(n *syntax.Extends, s *scope) {
	if r.unit.parent != nil {
		py.Raise("a template can extend only one other")
	}
	r.unit.parent, r.unit.extended = r.load(r.evalAt(n.Template, s), false).file, r.site
	r.unit.addBlocks(r.unit.parent)
	r.out = &Output{} // the rest of a child prints nothing
}

func (r *run) block(n *syntax.Block, s *scope) {
	if r.unit.parent != nil {
		return
	}
	if !n.Scoped {
		s = r.unit.top
	}
	versions := r.unit.blocks[n.Name]
	if n.Required && len(versions) == 1 {
		py.Raise("the block '%s' is required, but no template fills it", n.Name)
	}
	r.runBlock(r.unit, versions, s)
}

func (r *run) runBlock(u *unit, versions []version, outer *scope) {
	block, s := versions[0], outer.child()
	if len(versions) > 1 {
		s.set("super", &blockRef{r, u, versions[1:], outer})
	} else {
		s.set("super", r.missing("no parent template has a block '%s'", block.Name))
	}
	r.enter(frame{site: site{block.file, block.Pos()}, unit: u})
	r.body(block.Body, s)
	r.leave()
}

// blockRef is `super`, or a block of `self`.
type blockRef struct {
	r        *run
	unit     *unit
	versions []version
	outer    *scope
}

func (*blockRef) TypeName() string { return "BlockReference" }

func (b *blockRef) Repr() string { return "<block '" + b.versions[0].Name + "'>" }

func (b *blockRef) Call(value.Args) any {
	return b.r.captured(func() { b.r.runBlock(b.unit, b.versions, b.outer) })
}

func (b *blockRef) Attr(name string) (any, bool) {
	return &blockRef{b.r, b.unit, b.versions[1:], b.outer}, name == "super" && len(b.versions) > 1
}

// self is the variable that holds a template's blocks.
type self struct {
	r    *run
	unit *unit
}

func (self) TypeName() string { return "TemplateReference" }

func (self) Repr() string { return "<TemplateReference>" }

func (t self) Attr(name string) (any, bool) {
	versions, ok := t.unit.blocks[name]
	return &blockRef{t.r, t.unit, versions, t.unit.top}, ok
}
