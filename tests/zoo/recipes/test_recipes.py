import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import zoo
from zoo.recipes.parsing import dump, parse, parse_overrides
from zoo.recipes.schema import load_recipe


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, **overrides):
        path = tmp_path / "mine.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe(path, overrides)

    return write_and_load


def test_bases_merge_and_overrides_win(load, tmp_path):
    (tmp_path / "parent.yaml").write_text("base: glfs-paper\nmodel: {width: 8, depth: 3}")
    recipe = load("base: parent.yaml\nmodel: {depth: 5}\nlosses: {cycle: null}", **{"model.heads": 2})
    assert [recipe.model.arguments[key] for key in ("width", "depth", "heads", "dropout")] == [8, 5, 2, 0.1]
    assert "cycle" not in recipe.losses
    assert "identity" in recipe.losses


def test_a_new_type_starts_afresh_but_keeps_its_weight(load):
    recipe = load("base: glfs-paper\nlosses: {cycle: {type: GreyWorld}}")
    assert recipe.plain["losses"]["cycle"] == {"type": "GreyWorld", "weight": 10}


def test_an_override_reaches_into_a_list():
    recipe = load_recipe("merid-paper", parse_overrides(["model.blocks.1=3"]))
    assert recipe.plain["model"]["blocks"] == [1, 3, 2]


@pytest.mark.parametrize("text", ["1e-4", "1E-4", "1.e-4", "0.0001", "+1e-4"])
def test_exponents_are_numbers(load, text):
    assert load(f"base: glfs\ntrain: {{lr: {text}}}").train.lr == 1e-4
    assert load_recipe("glfs", parse_overrides([f"train.lr={text}"])).train.lr == 1e-4


@pytest.mark.parametrize("name", ["2024", "007", "1e3", "no", "my #1: set", "a=b", "[old] photos"])
def test_a_typed_path_stays_as_typed(name):
    assert str(load_recipe("glfs", parse_overrides([f"data.root={name}"])).data.arguments["root"]) == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("base: glsf", "did you mean 'glfs'"),
        ("base: glfs\nmodle: {}", "did you mean 'model'"),
        ("base: glfs\nmodel: {widht: 3}", "did you mean 'width'"),
        ("base: glfs\nmodel: {type: GLSF}", "did you mean 'GLFS'"),
        ("base: glfs\nlosses: {l1: {wieght: 3}}", "did you mean 'weight'"),
        ("base: glfs\nlosses: {l11: null}", "did you mean 'l1'"),
        ("base: glfs\ntrain: {step: 3}", "did you mean 'steps'"),
        ("base: glfs\nmodel: {width: wide}", "model.width cannot be 'wide'"),
        ("base: glfs\nmodel: {width: true}", "model.width is a number"),
        ("base: glfs\ntrain: {lr: .nan}", "train.lr cannot be"),
        ("base: glfs\nmodel: {width: 3}\nmodel: {depth: 2}", "line 3 repeats the key 'model'"),
        ("base: glfs\nmodel:\n\twidth: 3", "line 3"),
        ('base: glfs\ndata: {root: "C:\\Users"}', "single quotes"),
        ("base: mine.yaml", "cycle: mine.yaml -> mine.yaml"),
        ("model: &a [*a]", "refers to itself"),
        ("", "is not a recipe"),
        ("summary: caf\xe9".encode("cp1252"), "not UTF-8"),
        ("model: " + "[" * 5000, "nested at most 32"),
        ("summary: " + "x" * 300_000, "at most 256 KiB"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(zoo.ZooError, match=message):
        load(text)


@pytest.mark.parametrize("form", ["[{0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}]}}"])
def test_an_alias_bomb_is_refused(load, form):
    lines = ["a0: &a0 {x: 1}", *(f"a{n}: &a{n} {form.format(f'*a{n - 1}')}" for n in range(1, 40))]
    with pytest.raises(zoo.ZooError, match="at most 20,000 values"):
        load("\n".join(lines))


@pytest.mark.parametrize(
    "text",
    [
        "model: !!python/object/apply:importlib.import_module [this]",
        "model: {type: this.s}",
        "model: {type: GLFS, _scope_: this}",
        "base: this.py",
    ],
)
def test_a_recipe_runs_no_code(load, text):
    with pytest.raises(zoo.ZooError):
        load(text)
    assert "this" not in sys.modules


def test_a_base_outside_the_folder_is_refused(tmp_path):
    (tmp_path / "outside.yaml").write_text("base: glfs")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/link.yaml").symlink_to(tmp_path / "outside.yaml")
    for base in ("../outside.yaml", r"..\outside.yaml", tmp_path / "outside.yaml", "link.yaml"):
        (tmp_path / "in/mine.yaml").write_text(f"base: {base}")
        with pytest.raises(zoo.ZooError, match="outside the recipe's folder"):
            load_recipe(tmp_path / "in/mine.yaml")


def test_building_opens_neither_data_nor_starting_weights():
    model = zoo.build("glfs", pretrained=False, overrides={"data.root": "/absent", "train.init": "/absent"})
    assert "absent" not in str(model.recipe.plain)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_windows_file_equals_a_clean_one(load, tmp_path, encoding):
    (tmp_path / "bases").mkdir()
    (tmp_path / "bases/small.yaml").write_text("base: glfs\nmodel: {width: 4}")
    text = "base: bases/small.yaml\nsummary: café\ndata:\n  root: sets/lol\n"
    clean, windows = load(text), load(text.replace("/", "\\").replace("\n", "\r\n").encode(encoding))
    assert windows.plain == clean.plain
    assert windows.data.arguments == clean.data.arguments


scalars = st.integers() | st.floats(allow_nan=False) | st.booleans() | st.text() | st.sampled_from(["1e3", "no"])


@given(st.dictionaries(st.text(max_size=9), st.recursive(scalars, st.lists, max_leaves=8)))
def test_what_is_written_reads_back(data):
    assert parse(dump(data).encode(), "test") == data
