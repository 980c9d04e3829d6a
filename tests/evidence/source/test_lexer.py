import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.evidence.source import facts, tokens

SAME = [
    ("a.py", "def f(a,b):\n  return 'x'", 'def f(\n    a,  # one\n    b,\n):\n    """Why."""\n\n    return "x"\r\n'),
    ("a.py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
    ("a.py", "x = a + b", "x = (\n    a\n    + b\n)"),
    ("a.py", "x = (1, 2)", "x = (1, 2,)"),
    ("a.py", "x = 'it\\'s'", 'x = "it\'s"'),
    ("a.py", "        x = 1\n    y = 2", "        x = 1  # note\n    y = 2\n"),
    ("a.py", "if a: b; c\nd", "if a:\n    b\n    c\nd"),
    ("a.py", "def f(): return 0xff", "def f():\n    return 0xFF"),
    ("a.py", "f(f'{a} b ' 'c')", "f(f'{a} b c')"),
    ("a.py", "assert a, b", "assert a, (\n    b\n)"),
    ("a.py", "", "# only a comment"),
    ("a.ts", "f('a',{b:1})\n", '/** Doc */\nf("a", {\n  b: 1, // why\n});'),
    ("a.js", "const f = x => x", "const f = (x) => x;"),
    ("a.go", "f(a, b)", "f(\n\ta,\n\tb, // b\n)"),
    ("a.rs", "fn f<'a>(x: &'a str) {}", "/// Doc's.\nfn f<'a>(\n    x: &'a str,\n) {\n}"),
    ("a.rb", "f('a')", '# why\nf("a") # so'),
    ("a.sh", "ls -l", "# list\nls   -l  # all"),
    ("a.json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}\n'),
    ("a.toml", "a=['x']", '# why\na = [\n  "x",\n]'),
    ("a.yml", "a: 1", "# why\na: 1  \n\n"),
    ("a.css", "a{color:red;}", "/* why */\na {\n  color: red;\n}"),
]
DIFFERENT = [
    ("a.py", "if a:\n    b\n    c", "if a:\n    b\nc"),
    ("a.py", "        a\n    b", "        a\n        b"),
    ("a.py", "if a: b; c", "if a: b\nc"),
    ("a.py", "f(f'{a}' '{b}')", "f(f'{a}{b}')"),
    ("a.py", "x = (1,)", "x = (1)"),
    ("a.py", "x = '# a'", "x = '# b'"),
    ("a.py", "x = 'a b'", "x = 'a  b'"),
    ("a.py", "x = f'{a}'", "x = '{a}'"),
    ("a.py", 'x = """a"""', 'x = """b"""'),
    ("a.py", "x = (a + b) * (c)", "x = a + b * (c)"),
    ("a.py", '"""\n>>> f()\n1\n"""', '"""\n>>> f()\n2\n"""'),
    ("a.py", '    """\n    x = 1\n    y = """', '    """\n    x = 2\n    y = """'),
    ("a.py", '    "part one"\n', '    "part two"\n'),
    ("a.js", "u = 'http://a'", "u = 'http://b'"),
    ("a.js", "r = /[/*]/; a = 1 /* c */", "r = /[/*]/; a = 2 /* c */"),
    ("a.js", "r = /a b/", "r = /a  b/"),
    ("a.js", "t = `\n// a`", "t = `\n// b`"),
    ("a.jsx", "<a>http://a</a>", "<a>http://b</a>"),
    ("a.c", "#define A 1", "#define A 2"),
    ("a.c", "c = 'a'", 'c = "a"'),
    ("a.c", "a /* never ends 1", "a /* never ends 2"),
    ("a.go", "//go:build linux", "//go:build ignore"),
    ("a.rs", 'r#"a" // 1"#', 'r#"a" // 2"#'),
    ("a.rs", "/// ```\n/// assert!(a);\n/// ```", "/// ```\n/// assert!(b);\n/// ```"),
    ("a.rb", "'#{a}'", '"#{a}"'),
    ("a.sh", "a=1", "a = 1"),
    ("a.sh", "echo $# a", "echo $# b"),
    ("a.yml", "a:\n  b: 1", "a:\nb: 1"),
    ("a.css", "a .b {}", "a.b {}"),
]


@pytest.mark.parametrize(("path", "one", "other"), SAME)
def test_comments_and_layout_do_not_count(path, one, other):
    assert tokens(path, one) == tokens(path, other)
    assert facts(path, one) == facts(path, other)


@pytest.mark.parametrize(("path", "one", "other"), DIFFERENT)
def test_anything_else_counts(path, one, other):
    assert tokens(path, one) != tokens(path, other)
    assert facts(path, one).code != facts(path, other).code


PIECES = (*"\"'`\\\n()[]{},:;#/* =", '"""', "//", "a", "1", "def ", "it", "assert ", "test", "fn ", "\ud800", "import ")
EXTENSIONS = ("py", "ts", "go", "rs", "java", "cs", "rb", "php", "c", "swift", "ex", "dart", "sh", "lua", "toml", "css")


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_fragment_is_read_alike_with_either_line_ending(text):
    for extension in EXTENSIONS:
        assert facts(f"a.{extension}", text) == facts(f"a.{extension}", text.replace("\n", "\r\n"))
