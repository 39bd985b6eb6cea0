package cli_test

import (
	"fmt"

	"go.starlark.net/starlark"

	"kite/cli"
	"kite/runtime"
)

// modules declares shop.price(item, count=1).
func modules() []*runtime.Module {
	prices := map[string]int{"tea": 3, "cake": 5}
	price := &runtime.Builtin{
		Name: "price", Doc: "Returns what some items cost.",
		Params: []runtime.Param{runtime.String.Arg("item"), runtime.Int.Default("count", starlark.MakeInt(1))},
		Run: func(c *runtime.Call) (starlark.Value, error) {
			each, sold := prices[c.String("item")]
			if !sold {
				return nil, fmt.Errorf("we sell no %s", c.String("item"))
			}
			return starlark.MakeInt(each * c.Int("count")), nil
		},
	}
	return []*runtime.Module{{Name: "shop", Doc: "Knows our prices.", Builtins: []*runtime.Builtin{price}}}
}

// A kite with a module of its own. A real program's main is one line:
//
//	cli.Main(cli.Options{Modules: modules})
func Example() {
	script := `
print(shop.price("tea", count = 2))
print(shop.try_price("soup").error)`
	code := cli.Execute(cli.Options{Modules: modules}, "exec", script)
	fmt.Println("exit code", code)
	// Output:
	// 6
	// shop.price: we sell no soup
	// exit code 0
}
