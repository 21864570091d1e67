// Command apicheck compares the public packages of a module in two checkouts,
// and fails if apidiff finds an incompatible change.
//
//	apicheck ROOT_MODULE OLD_DIR NEW_DIR
//
// The apidiff command identifies a type from another package by its name alone.
// It would refuse a type that moved behind an alias, and miss every change to a
// type that is already behind one. This command first gives each such type its
// public name, so that apidiff compares its fields and methods.
package main

import (
	"errors"
	"fmt"
	"go/types"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: apicheck ROOT_MODULE OLD_DIR NEW_DIR")
	}
	breaks, err := compare(os.Args[1], os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	if len(breaks) > 0 {
		log.Fatalf("incompatible changes:\n%s", strings.Join(breaks, "\n"))
	}
}

// compare returns a line for each incompatible change.
func compare(root, oldDir, newDir string) (breaks []string, err error) {
	before, err := load(root, oldDir)
	if err != nil {
		return nil, err
	}
	after, err := load(root, newDir)
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(before))
	for _, path := range paths {
		old := before[path].Types
		for _, name := range old.Scope().Names() {
			if target := aliased(old, name); target != nil && isInternal(target.Pkg().Path()) {
				rename(target, old, name)
			}
			defined := aliased(old, name)
			if defined == nil || defined.Pkg() != old || defined.Name() != name || after[path] == nil {
				continue
			}
			if target := aliased(after[path].Types, name); target != nil && strings.HasPrefix(target.Pkg().Path(), root+"/") {
				rename(target, after[path].Types, name)
			}
		}
	}
	for _, path := range paths {
		switch {
		case !before[path].Module.Main:
		case after[path] == nil:
			breaks = append(breaks, path+": removed")
		default:
			fmt.Println("comparing", path)
			for _, change := range apidiff.Changes(before[path].Types, after[path].Types).Changes {
				if !change.Compatible {
					breaks = append(breaks, path+": "+change.Message)
				}
			}
		}
	}
	return breaks, nil
}

// load returns, by import path, the public packages of the module in dir and those under root that they import.
func load(root, dir string) (map[string]*packages.Package, error) {
	all, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps}, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for p := range packages.Postorder(all) {
		if strings.HasPrefix(p.PkgPath, root+"/") && p.Name != "main" && len(p.GoFiles) > 0 && !isInternal(p.PkgPath) {
			paths = append(paths, p.PkgPath)
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("no public package in " + dir)
	}
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, paths...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("cannot compile " + dir)
	}
	public := map[string]*packages.Package{}
	for _, p := range loaded {
		public[p.PkgPath] = p
	}
	return public, nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// aliased returns the declaration of the defined type that an exported name stands for, or nil.
func aliased(pkg *types.Package, name string) *types.TypeName {
	if obj, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok && obj.Exported() {
		if named, ok := types.Unalias(obj.Type()).(*types.Named); ok && named.Obj().Pkg() != nil {
			return named.Obj()
		}
	}
	return nil
}

// rename makes a type look as if pkg declared it under name, wherever it is used.
func rename(obj *types.TypeName, pkg *types.Package, name string) {
	*obj = *types.NewTypeName(obj.Pos(), pkg, name, obj.Type())
}
