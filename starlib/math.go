package starlib

import (
	"go.starlark.net/lib/math"
	"go.starlark.net/starlark"

	"kite/runtime"
)

var mathModule = &runtime.Module{
	Name:   "math",
	Doc:    "Floating-point functions, and the constants `e` and `pi`. Angles are in radians.",
	Values: starlark.StringDict{"e": math.Module.Members["e"], "pi": math.Module.Members["pi"]},
	Builtins: []*runtime.Builtin{
		mathFunction("ceil", "the smallest int that is not below `x`", argX),
		mathFunction("floor", "the largest int that is not above `x`", argX),
		mathFunction("round", "the nearest whole float, with halves away from zero", argX),
		mathFunction("fabs", "the absolute value as a float", argX),
		mathFunction("copysign", "`x` with the sign of `y`", argX, argY),
		mathFunction("mod", "the remainder of `x / y`, with the sign of `x`", argX, argY),
		mathFunction("remainder", "the IEEE 754 remainder of `x / y`", argX, argY),
		mathFunction("pow", "`x` to the power of `y`", argX, argY),
		mathFunction("sqrt", "the square root", argX),
		mathFunction("exp", "e to the power of `x`", argX),
		mathFunction("log", "the logarithm, natural unless `base` is given", argX, runtime.Number.Opt("base")),
		mathFunction("gamma", "the gamma function of `x`", argX),
		mathFunction("hypot", "the distance of (`x`, `y`) from the origin", argX, argY),
		mathFunction("degrees", "radians as degrees", argX),
		mathFunction("radians", "degrees as radians", argX),
		mathFunction("sin", "the sine", argX),
		mathFunction("cos", "the cosine", argX),
		mathFunction("tan", "the tangent", argX),
		mathFunction("asin", "the arc sine", argX),
		mathFunction("acos", "the arc cosine", argX),
		mathFunction("atan", "the arc tangent", argX),
		mathFunction("atan2", "the angle of the point (`x`, `y`)", argY, argX),
		mathFunction("sinh", "the hyperbolic sine", argX),
		mathFunction("cosh", "the hyperbolic cosine", argX),
		mathFunction("tanh", "the hyperbolic tangent", argX),
		mathFunction("asinh", "the inverse hyperbolic sine", argX),
		mathFunction("acosh", "the inverse hyperbolic cosine", argX),
		mathFunction("atanh", "the inverse hyperbolic tangent", argX),
	},
}

var argX, argY = runtime.Number.Arg("x"), runtime.Number.Arg("y")

// mathFunction declares a function of starlark-go's own math module.
func mathFunction(name, result string, params ...runtime.Param) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: "Returns " + result + ".", Params: params, NoTry: true,
		Effect: runtime.Pure, Returns: runtime.Plain,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			var args starlark.Tuple
			for _, p := range params {
				if c.Has(p.Name) {
					args = append(args, c.Value(p.Name))
				}
			}
			return math.Module.Members[name].(*starlark.Builtin).CallInternal(c.Thread, args, nil)
		},
	}
}
