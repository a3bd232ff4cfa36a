import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from semimix_cli import limits
from semimix_cli.errors import InputError
from semimix_cli.outcomes.registry import SCHEMA, load_spec, spec_from_mapping

JOINT = """\
model: joint
classes: 3
data: subjects.csv
id: id
categorical: {stage: {reference: 010}}
missing: [-99, null]
survival:
  time: time
  event: status
  event_values: 2
  covariates: [arm, stage, "arm : age"]
  strata: site
items:
  data: visits.csv
  time: month
  columns: [q1, q2]
  levels: [No, 1.10, Yes]
"""


@pytest.fixture
def load(tmp_path):
    def load(text=JOINT, *overrides, encoding="utf-8"):
        (tmp_path / "spec.yaml").write_text(text, encoding=encoding)
        return load_spec(tmp_path / "spec.yaml", overrides)

    return load


def problems(load, *arguments):
    with pytest.raises(InputError) as caught:
        load(*arguments)
    return caught.value.problems


def test_scalars_stay_as_written(load):
    spec = load()
    assert spec.items.levels == ["No", "1.10", "Yes"]
    assert spec.categorical["stage"].reference == "010"
    assert spec.missing == ["-99", "null"]
    assert spec.survival.strata == ["site"]
    assert spec.survival.covariates == ["arm", "stage", "arm:age"]


def test_the_saved_spec_loads_again(load):
    spec = load(JOINT, "fit.fixed.delta0=0", "where.FLAG=Y")
    assert spec_from_mapping(spec.model_dump(mode="json")) == spec


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(load, encoding):
    assert load(JOINT.replace("subjects", "données"), encoding=encoding).data == "données.csv"


def test_all_problems_come_with_line_value_and_fix(load):
    text = JOINT.replace("classes: 3", "classes: three").replace("strata", "stratta")
    found = "\n".join(problems(load, text + "id: other\nties: efron\n"))
    assert "spec.yaml, line 2: classes is 'three'. It should be a whole number." in found
    assert "line 12: survival.stratta is not a key. Did you mean 'strata'?" in found
    assert "line 18: duplicate key 'id', first given on line 4" in found
    assert "line 19: ties is not a key. It belongs under survival." in found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: &x [1]\nb: *x\n", "line 2: aliases"),
        ("model: !!python/object/apply:os.getcwd []\n", "tags"),
        ("model: " + "[" * 5000, "nested deeper"),
        ("#" * (limits.SPEC_BYTES + 1), "over the limit"),
        ("model: cox\n---\nmodel: cure\n", "second document"),
        ("model: cox\n\tdata: a\n", "line 2: not valid YAML"),
        ("time,event\n1,0\n", "not a spec"),
        ("", "not a spec"),
        (JOINT + "fit: {fixed: {delta0: nan}}", "finite"),
        (JOINT + "fit: {start: {delta0: inf}}", "finite"),
        (JOINT + "inference: {level: 95}", "less than 1"),
    ],
    ids=range(11),
)
def test_bad_files(load, text, expected):
    assert expected in problems(load, text)[0]


def test_overrides(load):
    spec = load(
        JOINT,
        "fit.fixed.delta1.age=0",
        "fit.start.delta1.arm.treated:age=0.5",
        "data=-",
        "survival.covariates=[stage, ph.ecog]",
        "categorical.ph.ecog.reference=1",
        "survival.strata=",
        "inference.profile=delta0",
    )
    assert spec.fit.fixed == {"delta1.age": 0}
    assert spec.fit.start == {"delta1.arm.treated:age": 0.5}
    assert (spec.data, spec.survival.strata, spec.inference.profile) == ("-", [], ["delta0"])
    assert spec.categorical["ph.ecog"].reference == "1"
    assert spec_from_mapping(spec.model_dump(), ["fit.fixed.delta1.age=null"]).fit.fixed == {}


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("fit.stars=3", "--set fit.stars=3: fit.stars is not a key. Did you mean 'starts'?"),
        ("fitt.starts=3", "--set fitt.starts=3: fitt is not a key. Did you mean 'fit'?"),
        ("fit.stars=", "--set fit.stars=: fit.stars is not a key"),
        ("classes=99", "--set classes=99: classes is '99'"),
        ("classes", "--set classes: write it as key.path=value"),
        ("id.name=x", "--set id.name=x: id has no keys"),
    ],
)
def test_bad_overrides_are_named(load, override, expected):
    assert problems(load, JOINT, override)[0].startswith(expected)


def test_json_schema_takes_what_an_editor_parses_and_describes_every_key():
    schema = SCHEMA.model_json_schema()
    written = yaml.safe_load(JOINT.replace(", null", ""))
    jsonschema.validate(written, schema)
    jsonschema.validate(written | {"categorical": ["stage"]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written | {"clases": 2}, schema)
    for section in [schema, *schema["$defs"].values()]:
        assert all("description" in key for key in section["properties"].values())


def key_paths():
    schema = SCHEMA.model_json_schema()
    for section in ("survival", "items", "membership", "response", "fit", "inference"):
        keys = schema["$defs"][f"{section.title()}Spec"]["properties"]
        yield from (f"{section}.{key}" for key in keys)
    yield from schema["properties"]


VALUES = st.recursive(
    st.sampled_from(["1", "2", "-1", "q1", "arm", "cox", "interval", "''", "null", "a:", "1e999"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda values: f"[{', '.join(values)}]")
        | st.tuples(st.sampled_from(["a", "levels", "''"]), inner).map("{{{0[0]}: {0[1]}}}".format)
    ),
    max_leaves=4,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from([*key_paths()]), VALUES | st.text(max_size=8)), max_size=3)
)
def test_any_spec_loads_or_is_refused(changes):
    mapping = yaml.load(JOINT, yaml.BaseLoader)
    try:
        spec = spec_from_mapping(mapping, [f"{key}={value}" for key, value in changes])
    except InputError as error:
        assert error.problems
    else:
        assert spec_from_mapping(spec.model_dump(mode="json")) == spec
