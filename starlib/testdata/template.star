--- Helm's functions
data = {"m": {"b": [1, None], "a": "<&>"}, "empty": "", "zero": 0, "none": None, "width": 1, "big": 9007199254740993}
for text, want in {
    "{{ toJson .m }}": '{"a":"<&>","b":[1,null]}',
    "{{ toYaml .m }}": "a: <&>\nb:\n- 1\n- null",
    "{{ toYaml .big }} {{ toJson .none }} {{ toYaml .absent }}": "9007199254740993 null null",
    "{{ quote .zero .none .empty }}": '"0" ""',
    '{{ .absent | default 1 }}{{ .none | default 2 }}{{ .empty | default 3 }}{{ .zero | default 4 }}{{ .width | default 5 }}': "12341",
    '{{ required "m" .zero }} {{ required "m" .m | len }}': "0 2",
    '{{ indent 2 "a\\nb" }}{{ nindent .width "c\\r\\nd" }}': "  a\n  b\n c\r\n d",
    '{{ define "a" }}({{ . }}){{ end }}{{ define "b" }}b{{ include "a" . }}{{ end }}x{{ include "b" 1 | quote }}y': 'x"b(1)"y',
}.items():
    assert.eq(template.render(text, data), want)
for key in ["absent", "none", "empty"]:
    assert.fails(lambda: template.render('\n{{ required "say which" .%s }}' % key, data), "text:2:.*say which")
assert.fails(lambda: template.render('{{ indent -1 "a" }}'), "the width must be an integer")
assert.fails(lambda: template.render('{{ include "absent" . }}'), 'no template "absent"')

--- text stays text
for value in ["no", "1e3", "", "a: b # c", '"\\', "a\nb: c", "pem\nend\n", "a\n\n", " a\nb", "a\rb: c", "a\u2028b: c\n", "a\u0085b", "\x00\x1b\x7f", "é😀\ufeff\uffff", "---\na"]:
    for text in ["a:\n  b: {{ quote .b }}", "a: {{- toYaml . | nindent 2 }}", "a: {{- toYaml . | nindent 2 }}\n", "a: {{ toJson . }}"]:
        assert.eq(yaml.decode(template.render(text, {"b": value})), {"a": {"b": value}})
for end in ["\n", "\r", "\r\n", "\u0085", "\u2028", "\u2029"]:
    assert.eq(yaml.decode(template.render("a: |{{ nindent 2 . }}", "x" + end + "b: c")).keys(), ["a"])

--- limits
NESTED = '{{ define "r" }}{{ if . }}{{ include "r" (slice . 1) }}{{ else }}end{{ end }}{{ end }}{{ include "r" . }}'
assert.eq(template.render(NESTED, "x" * 99), "end")
assert.fails(lambda: template.render(NESTED, "x" * 100), "includes are nested more than 100 deep")
assert.true(len(template.try_render(NESTED, "x" * 100).error) < 300)
CALLED = NESTED.replace("include", "template")
assert.eq(template.render(CALLED + '{{ template "r" . }}', "x" * 1999), "endend")
assert.fails(lambda: template.render(CALLED, "x" * 2000), "nested more than 2000 deep")
assert.fails(lambda: template.render('{{ define "a" }}{{ range . }}{{ template "a" $ }}{{ end }}{{ end }}{{ template "a" . }}', [1]), "2000 deep")
assert.fails(lambda: template.render('{{ indent 9000000 "a\\nb" | len }}'), "limit of 16 MiB")
assert.fails(lambda: template.render('{{ define "a" }}{{ range 2000 }}{{ $ }}{{ end }}{{ end }}{{ include "a" . | len }}', "x" * 10000), "limit of 16 MiB")

--- missing_key="error" catches None
data = {"a": None, "list": [None], "m": {"b": None}, "zero": 0}
def strict(text):
    return template.render(text, data, missing_key = "error")

assert.fails(lambda: strict("\n{{ .m.b }}"), r"text:2:.*\.m\.b is None")
for text in [
    "{{ .a }}", "{{ range .list }}{{ . }}{{ end }}", "{{ if .a }}{{ else }}{{ .a }}{{ end }}", "{{ $v := .a }}{{ $v }}",
    "{{ .a | quote }}", '{{ printf "%v" .a }}', "{{ print .a }}", "{{ urlquery .a }}", "{{ html .a }}", "{{ js .a }}",
    '{{ index . "absent" }}',
    '{{ define "d" }}{{ .a }}{{ end }}{{ include "d" . }}', '{{ define "d" }}{{ .a }}{{ end }}{{ template "d" . }}',
]:
    assert.fails(lambda: strict(text), "is None")
assert.eq(strict('{{ .zero }} {{ if .a }}x{{ end }}{{ .a | default "d" }} {{ index . "absent" | default "e" }} {{ toJson .a }}'), "0 d e null")
assert.eq(template.render("{{ .a }}", data), "<no value>")
