package anchor

import (
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"strings"
)

// collectGo collects the package-level declarations, methods and type members of source. After a syntax error it keeps
// the declarations that go/parser recovered.
func (c *collector) collectGo(source string) {
	file, _ := parser.ParseFile(gotoken.NewFileSet(), "", source, parser.SkipObjectResolution)
	if file == nil {
		return
	}

	add := func(name string, node ast.Node, implicitContent string) {
		if name == "_" || len(name) > maxNameLength {
			return
		}
		c.definitions = append(c.definitions, definition{
			name:            name,
			start:           int(node.Pos() - file.FileStart),
			end:             int(node.End() - file.FileStart),
			implicitContent: implicitContent,
		})
	}

	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			add(scope{name: getReceiverName(declaration)}.qualify(declaration.Name.Name), declaration, "")
		case *ast.GenDecl:
			collectGoSpecs(declaration, add)
		}
	}
}

func collectGoSpecs(declaration *ast.GenDecl, add func(name string, node ast.Node, implicitContent string)) {
	inherited := ""
	usesIota := false
	for index, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			add(spec.Name.Name, spec, "type ")
			for _, member := range listGoMembers(spec.Type) {
				for _, name := range member.Names {
					add(scope{name: spec.Name.Name}.qualify(name.Name), member, "")
				}
			}
		case *ast.ValueSpec:
			implicitContent := declaration.Tok.String() + " "
			if declaration.Tok == gotoken.CONST && len(spec.Values) > 0 {
				inherited, usesIota = describeGoConstant(spec)
			} else {
				implicitContent += inherited
			}
			if usesIota {
				implicitContent += fmt.Sprintf("iota=%d ", index)
			}
			for _, name := range spec.Names {
				add(name.Name, spec, implicitContent)
			}
		}
	}
}

// describeGoConstant returns the type and expressions that the following constants without a value repeat.
func describeGoConstant(spec *ast.ValueSpec) (description string, usesIota bool) {
	var text strings.Builder
	for _, expression := range append([]ast.Expr{spec.Type}, spec.Values...) {
		if expression == nil {
			continue
		}
		for node := range ast.Preorder(expression) {
			switch node := node.(type) {
			case *ast.Ident:
				usesIota = usesIota || node.Name == "iota"
				text.WriteString(node.Name + " ")
			case *ast.BasicLit:
				text.WriteString(node.Value + " ")
			case *ast.BinaryExpr:
				text.WriteString(node.Op.String() + " ")
			case *ast.UnaryExpr:
				text.WriteString("unary" + node.Op.String() + " ")
			}
		}
	}
	return text.String()[:min(text.Len(), maxNameLength)], usesIota
}

func listGoMembers(expression ast.Expr) []*ast.Field {
	switch expression := expression.(type) {
	case *ast.StructType:
		return expression.Fields.List
	case *ast.InterfaceType:
		return expression.Methods.List
	default:
		return nil
	}
}

func getReceiverName(function *ast.FuncDecl) string {
	if function.Recv == nil || len(function.Recv.List) == 0 {
		return ""
	}
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		if identifier, ok := node.(*ast.Ident); ok {
			return identifier.Name
		}
	}
	return ""
}
