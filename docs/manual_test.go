package docs

import (
	"go/ast"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestSnippets checks each block as architecture.md says.
func TestSnippets(t *testing.T) {
	indent := regexp.MustCompile(`(?m)^\t+`)
	var code strings.Builder
	for _, file := range goFiles() {
		code.WriteString(indent.ReplaceAllString(file.text, ""))
	}
	for _, page := range pages() {
		before := ""
		for _, block := range fenced.FindAllStringSubmatch(read(page), -1) {
			switch language, text := block[1], block[2]; language {
			case "go":
				if !strings.Contains(code.String(), "\n"+indent.ReplaceAllString(text, "")) {
					t.Errorf("%s: no Go file has this snippet:\n%s", page, text)
				}
			case "text":
				output := "// Output:\n// " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n// ") + "\n}"
				if before == "go" && !strings.Contains(code.String(), output) {
					t.Errorf("%s: no example has this output:\n%s", page, text)
				}
			case "sh":
				for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
					checkShellLine(t, page, line)
				}
			}
			before = block[1]
		}
	}
}

// checkShellLine checks that the scripts, packages and tests that a command names exist.
func checkShellLine(t *testing.T, page, line string) {
	command, _, _ := strings.Cut(line, "#")
	words := strings.Fields(strings.NewReplacer("'", "", `"`, "", module, "./", "@latest", "").Replace(command))
	if len(words) == 0 || words[0] != "go" {
		words = slices.DeleteFunc(words, func(word string) bool { return !script.MatchString(word) })
		for _, name := range words {
			if _, err := os.Stat(name); err != nil {
				t.Errorf("%s: %s: %v", page, command, err)
			}
		}
		return
	}
	dir, patterns := ".", []string(nil)
	for i, word := range words[1:] {
		switch flag := words[i]; {
		case flag == "-C":
			dir = word
		case (flag == "-run" || flag == "-bench" || flag == "-fuzz") && word != "^$":
			pattern, _, _ := strings.Cut(word, "/")
			patterns = append(patterns, strings.Split(pattern, "|")...)
		case strings.HasPrefix(word, "./"):
			if _, err := os.Stat(path.Join(dir, strings.TrimSuffix(word, "..."))); err != nil {
				t.Errorf("%s: %s: %v", page, command, err)
			}
		}
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(testNames(), regexp.MustCompile(pattern).MatchString) {
			t.Errorf("%s: %s: no test matches %s", page, command, pattern)
		}
	}
}

var script = regexp.MustCompile(`^(\.ci/[\w/.]+|(bench|examples|testdata)/[\w/]+\.(py|sh))$`)

func testNames() (names []string) {
	declaration := regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Fuzz|Example)\w*)`)
	for _, file := range goFiles() {
		if !file.isTest {
			continue
		}
		for _, match := range declaration.FindAllStringSubmatch(file.text, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

func TestLinks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	for _, page := range append(pages(), "testdata/zarr/README.md", "testdata/cookbook/README.md", "bench/peers/README.md") {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			target := page
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.Contains(anchors(target), match[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, match[2])
			}
		}
	}
	for _, page := range pages() {
		if page != "README.md" && !strings.Contains(read("README.md"), "]("+page+") |") {
			t.Errorf("the README's table lacks %s", page)
		}
	}
}

// anchors returns a page's headings as GitHub spells them in links.
func anchors(page string) (list []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose(page), -1) {
		list = append(list, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return list
}

// TestNames checks the Go names in the manual's prose, and that it lists every warning code.
func TestNames(t *testing.T) {
	manual := ""
	for _, page := range pages() {
		manual += prose(page)
	}
	owners, known := map[string]bool{}, map[string]bool{}
	declare := func(owner string, name *ast.Ident) {
		if name.IsExported() {
			owners[owner], known[owner+"."+name.Name], known[name.Name] = true, true, true
		}
	}
	for _, file := range goFiles() {
		if _, public := layers[file.dir]; !public || file.isTest {
			continue
		}
		ast.Inspect(file.File, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				declare(ownerOf(file, node), node.Name)
				return false
			case *ast.TypeSpec:
				declare(file.Name.Name, node.Name)
				if fields, ok := node.Type.(*ast.StructType); ok && node.Name.IsExported() {
					for _, field := range fields.Fields.List {
						for _, name := range field.Names {
							declare(node.Name.Name, name)
						}
					}
				}
			case *ast.ValueSpec:
				for i, name := range node.Names {
					declare(file.Name.Name, name)
					if !strings.HasPrefix(name.Name, "Warn") {
						continue
					}
					if code := stringOf(node.Values[i]); !strings.Contains(manual, "| `"+code+"` |") {
						t.Errorf("no table has the warning %s", code)
					}
				}
			}
			return true
		})
	}
	for _, match := range regexp.MustCompile("`\\*?((?:(\\w+)\\.)?([A-Z]\\w*))[`(]").FindAllStringSubmatch(manual, -1) {
		whole, owner, name := match[1], match[2], match[3]
		if (owners[owner] || owner == "" && (strings.HasPrefix(name, "With") || strings.HasPrefix(name, "Err"))) && !known[whole] {
			t.Errorf("the manual names %s, which does not exist", whole)
		}
	}
}

// ownerOf returns what stands before a function's name in prose: its package or its receiver's type.
func ownerOf(file goFile, fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return file.Name.Name
	}
	receiver := fn.Recv.List[0].Type
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	if name, ok := receiver.(*ast.Ident); ok && name.IsExported() {
		return name.Name
	}
	return "(unexported)"
}

// stringOf returns the text of a constant, which may be that of a constant in another package.
func stringOf(value ast.Expr) string {
	other, ok := value.(*ast.SelectorExpr)
	if !ok {
		return strings.Trim(value.(*ast.BasicLit).Value, `"`)
	}
	for _, file := range goFiles() {
		match := regexp.MustCompile(`\b` + other.Sel.Name + ` += "(.*)"`).FindStringSubmatch(file.text)
		if match != nil && file.Name.Name == other.X.(*ast.Ident).Name {
			return match[1]
		}
	}
	return other.Sel.Name
}
