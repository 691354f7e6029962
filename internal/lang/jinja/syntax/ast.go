// Package syntax parses Jinja 3.1 templates, with Salt's extra tags, into immutable trees.
package syntax

// Offset is a place in File.Source, in bytes.
type Offset int

// Pos returns the offset itself, which lets each node embed one.
func (o Offset) Pos() Offset { return o }

// Node is an expression or a statement.
type Node interface{ Pos() Offset }

// Expr is a node that has a value.
type Expr = Node

// Body is a sequence of statements.
type Body []Node

// Kind tells a filter from a test.
type Kind string

// The kinds of Apply.
const (
	Filter Kind = "filter"
	Test   Kind = "test"
)

// Expressions.
type (
	// Const is a literal that is not a container.
	Const struct {
		Offset
		Value any
	}
	// Name is a variable.
	Name struct {
		Offset
		Name string
	}
	// List is [a, b].
	List struct {
		Offset
		Items []Expr
	}
	// Tuple is (a, b).
	Tuple struct {
		Offset
		Items []Expr
	}
	// Dict is {k: v}.
	Dict struct {
		Offset
		Keys, Values []Expr
	}
	// Attr is of.name.
	Attr struct {
		Offset
		Of   Expr
		Name string
	}
	// Item is of[key].
	Item struct {
		Offset
		Of, Key Expr
	}
	// Slice is the key start:stop:step. Each part may be nil.
	Slice struct {
		Offset
		Start, Stop, Step Expr
	}
	// Call is callee(args).
	Call struct {
		Offset
		Callee Expr
		Args
	}
	// Apply is `of|name(args)` or `of is name(args)`. Of is nil where it stands for a block's text.
	Apply struct {
		Offset
		Kind Kind
		Of   Expr
		Name string
		Args
	}
	// Unary is -x, +x or not x.
	Unary struct {
		Offset
		Op string
		Of Expr
	}
	// Binary is arithmetic, `and` or `or`.
	Binary struct {
		Offset
		Op          string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct {
		Offset
		Parts []Expr
	}
	// Compare is a chain such as a < b <= c.
	Compare struct {
		Offset
		First Expr
		Rest  []Comparison
	}
	// Cond is `then if test else otherwise`. Else may be nil.
	Cond struct {
		Offset
		Test, Then, Else Expr
	}
)

// Comparison is one link of a Compare.
type Comparison struct {
	Offset
	Op    string
	Right Expr
}

// Args are the arguments of a call, filter or test.
type Args struct {
	Positional []Expr
	Named      []Binding
	Star       Expr // *args, or nil
	StarStar   Expr // **kwargs, or nil
}

// Binding is a named argument, or a macro's parameter and its default, which may be nil.
type Binding struct {
	Name  string
	Value Expr
}

// Statements.
type (
	// Text is literal output.
	Text struct {
		Offset
		Text string
	}
	// Print is {{ value }}.
	Print struct {
		Offset
		Value Expr
	}
	// Do evaluates an expression for its effect.
	Do struct {
		Offset
		Value Expr
	}
	// If holds each if, elif and else. The last has no Test.
	If struct {
		Offset
		Branches []Branch
	}
	// For is a loop. Filter may be nil.
	For struct {
		Offset
		Target, Items, Filter Expr
		Recursive             bool
		Body, Else            Body
	}
	// Break leaves a loop.
	Break struct{ Offset }
	// Continue goes on to a loop's next item.
	Continue struct{ Offset }
	// Set assigns to a Name, a Tuple of targets, or a namespace's Attr.
	Set struct {
		Offset
		Target, Value Expr
	}
	// Capture is a set block or, without a Target, a filter block. Filter may be nil.
	Capture struct {
		Offset
		Target, Filter Expr
		Body           Body
	}
	// With is a scope with assignments.
	With struct {
		Offset
		Sets []Set
		Body Body
	}
	// Autoescape is a scope that turns HTML escaping on or off.
	Autoescape struct {
		Offset
		On   Expr
		Body Body
	}
	// Macro defines a macro. The flags say which special variables its body reads.
	Macro struct {
		Offset
		Name                    string
		Params                  []Binding
		Body                    Body
		Varargs, Kwargs, Caller bool
	}
	// CallBlock calls a macro with a body as its `caller`.
	CallBlock struct {
		Offset
		Call   *Call
		Caller *Macro
	}
	// Block is a part that a child template may replace.
	Block struct {
		Offset
		Name             string
		Scoped, Required bool
		Body             Body
	}
	// Extends names the parent template.
	Extends struct {
		Offset
		Template Expr
	}
	// Include renders another template in place.
	Include struct {
		Offset
		Template                   Expr
		WithContext, IgnoreMissing bool
	}
	// Import is `import`, `from` (with Names) or Salt's import_yaml and its kin (with a Format).
	Import struct {
		Offset
		Template    Expr
		Target      string
		Names       []Imported
		Format      string
		WithContext bool
	}
	// Load is Salt's load_yaml and its kin.
	Load struct {
		Offset
		Format string
		Target Expr
		Body   Body
	}
	// Profile is Salt's timed block, which has no scope of its own.
	Profile struct {
		Offset
		Body Body
	}
)

// Branch is one arm of an If.
type Branch struct {
	Test Expr
	Body Body
}

// Imported is `name as alias`.
type Imported struct {
	Offset
	Name, Alias string
}
