"""One table, as people save and type it."""

import io
import re
import zipfile

import ConfigSpace as cs
import numpy as np
import openpyxl
import pandas as pd
import pytest

import mvela
from mvela.readers import runs

CLEAN = """\
kernel,gamma,depth,loss
rbf,0.5,3,0.25
linear,,None,1.125
rbf,1.5e-05,7,
linear,,3,-2.5
rbf,1.25,None,0.75
"""
CONFIGS = [
    {"depth": 3, "kernel": "rbf", "gamma": 0.5},
    {"depth": None, "kernel": "linear"},
    {"depth": 7, "kernel": "rbf", "gamma": 1.5e-05},
    {"depth": 3, "kernel": "linear"},
    {"depth": None, "kernel": "rbf", "gamma": 1.25},
]
VALUES = [0.25, 1.125, np.nan, -2.5, 0.75]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
MANY = "x,loss\n" + "".join(f"{i}.5,{i}\n" for i in range(30))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "trials.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return mvela.read_trials(path, **{"objective": "loss", "maximize": False} | options)

    return read


def assert_clean(sample):
    assert sample.configs == CONFIGS
    np.testing.assert_array_equal(sample.values, VALUES)


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": re.sub(r"([^;\n]+)", r'"\1"', GERMAN).replace(";", ","),
    "whole numbers with a comma": GERMAN.replace(";3;", ";3,0;").replace("1,5e", "1.5e"),
    "typography": CLEAN.replace("-2.5", "\u22122.5").replace(",7,", ",\uff17,"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "My sweep, second try\n\n" + CLEAN,
    "padded title": "Sweep;2024;;\n" + GERMAN,
    "padding": CLEAN.replace(",", " , "),
    "closing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("linear,,3", "kernel,gamma,depth,loss\nlinear,,3"),
    "words for gaps": CLEAN.replace(",,", ",NA,").replace(",\n", ",nan\n"),
    "repeated header in capitals": CLEAN.replace("linear,,3", "KERNEL,Gamma,depth,loss\nlinear,,3"),
    "headings": CLEAN.replace("loss\n", "loss\nFirst tries,,,\n").replace(
        "linear,,3", "More\nlinear,,3"
    ),
    "remark below": CLEAN + "\nExported by hand\n",
    "settings above": "Author,Me\nSeed,3\n" + CLEAN,
    "full-width letters": CLEAN.replace("rbf,1.25", "\uff52\uff42\uff46,1.25"),
    "mixed case": CLEAN.replace("rbf,1.25", "RBF,1.25").replace("loss", " LOSS"),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_form_does_not_change_the_result(form, read):
    assert_clean(read(SAVED[form]))


def test_headers_match_a_space_whatever_their_case(read):
    space = read(CLEAN).space
    assert_clean(read(CLEAN.replace("kernel,gamma,depth", " Kernel,GAMMA , Depth"), space=space))


def test_names_in_any_script(read):
    text = CLEAN.replace("gamma", "学习率").replace("loss", "Fehlergröße")
    sample = read(text, objective="Fehlergro\u0308ße")
    assert sample.configs[0]["学习率"] == 0.5


def test_an_accent_is_the_same_as_one_character_or_two(read):
    sample = read("params.city,loss\nK\u00f6ln,1\nKo\u0308ln,3\nBonn,5\n")
    assert sample.values.tolist() == [2, 5]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%b %d, %Y",
    ],
)
@pytest.mark.parametrize("rows", [[2, 0, 3, 1], [3, 2, 1, 0]])
def test_dates_in_any_spelling_give_the_order(spelling, rows, read):
    starts = pd.to_datetime(["2023-12-30", "2024-01-02", "2024-01-13", "2024-02-01"])
    lines = [f'r{n},FINISHED,"{starts[n].strftime(spelling)}",{n},{n}\n' for n in rows]
    sample = read("run_id,status,start_time,params.x,loss\n" + "".join(lines))
    assert sample.values.tolist() == [0, 1, 2, 3]


def test_dates_that_have_lost_their_seconds_or_may_be_read_in_two_ways(read):
    def with_starts(*starts):
        lines = [f"r{n},FINISHED,{start},{n},{n}\n" for n, start in enumerate(starts)]
        return read("run_id,status,start_time,params.x,loss\n" + "".join(lines))

    assert with_starts("1/2/24 9:05", "1/2/24 9:04", "1/2/24 9:04").values.tolist() == [2, 1, 0]
    sample = with_starts("01/02/2024", "02/01/2024")
    assert "'start_time' may start with the day or the month" in " ".join(sample.source.notes)


def test_frames_parquet_and_workbooks(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        frame.to_excel(book, sheet_name="runs", startrow=2, startcol=1, index=False)
        book.sheets["runs"]["A1"] = "A title"
        frame[:2].to_excel(book, sheet_name="old")
    options = {"objective": "loss", "maximize": False}
    objects = pd.DataFrame(CONFIGS, dtype=object).assign(loss=VALUES)
    for source in (frame, objects, tmp_path / "t.parquet"):
        assert_clean(mvela.read_trials(source, **options))
    assert_clean(mvela.read_trials(tmp_path / "t.xlsx", study="Runs", **options))
    with pytest.raises(ValueError, match=r"name the sheet.*'runs', 'old'"):
        mvela.read_trials(tmp_path / "t.xlsx", **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("linear,,3", "\nlinear,3"), "line 6 has 3 cells, but the header in line 1"),
        (CLEAN.replace("0.5", "0,5"), "line 2 has 5 cells"),
        (CLEAN.replace("0.75", "0.75,a,b,c"), "line 6 has 7 cells"),
        (GERMAN.replace("linear;;3", "linear;3"), "line 5 has 3 cells"),
        (CLEAN.replace("kernel,", ""), "line 2 has 4 cells"),
        (CLEAN.replace(",0.25", ',"0.25'), "line 2 has a quote left open"),
        (CLEAN.replace("0.75", "75%"), "line 6, column 'loss': '75%' is not a plain number"),
        (MANY.replace("\n7.5", "\n7.5x"), r"line 9, column 'x': '7\.5x' is not a plain number"),
        (GERMAN.replace(";7;", ";7.000;"), "line 4, column 'depth'.*decimals or thousands"),
        (CLEAN.replace(",7,", ',"7,000",'), "line 4, column 'depth'.*decimals or thousands"),
        (CLEAN.replace(",7,", ",#REF!,"), "line 4, column 'depth': '#REF!' is not a plain"),
        (CLEAN + "\nC,loss,,\n1,0.5,,\n", "two tables, with their headers in line 1 and line 8"),
        (CLEAN + "Forest,,,\ntrees,error,,\n1,0.5,,\n", "two tables.* line 1 and line 8"),
        (CLEAN + "depth,kernel,gamma,loss\n3,rbf,1,0.5\n", "two tables.* line 1 and line 7"),
        ("Linear\nC,loss\n1,0.1\n\n" + CLEAN, "two tables.* line 2 and line 5"),
        ("C,error\n1,0.1\n\n" + CLEAN, "two tables.* line 1 and line 4"),
        (CLEAN + "Total,,,9\n", "line 7 is a summary"),
        (CLEAN.replace("depth", "gamma"), "two different columns are named 'gamma'"),
        (CLEAN.replace("loss", "cost"), "no column 'loss'; choose from 'kernel'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"\x80\x04\x95", "pickle"),
        (b"PK\x03\x04broken", "damaged"),
        ("", "empty"),
        ("x,loss\n", "no trials below the header"),
        ("x,loss\n1,\n2,\n", "no trial has finished with a value of 'loss': 2 failed"),
        ("x,loss\n1,2\n1,3\n", "no parameter varies"),
        ("x,loss,state\n1,2,done\n2,3,eh\n", "line 3, column 'state': the state 'eh' is unknown"),
    ],
)
def test_a_bad_table_is_named_with_the_cause(content, message, read):
    with pytest.raises(ValueError, match=f"trials.csv: .*{message}"):
        read(content)


def test_a_workbook_with_sections_or_a_second_table(tmp_path):
    def read_rows(rows):
        book = openpyxl.Workbook()
        notes = book.create_sheet("Read me")
        notes["A1"], notes["A2"] = "Runs of the second week", "Ask before you change them"
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "t.xlsx")
        return mvela.read_trials(tmp_path / "t.xlsx", objective="score", maximize=True)

    header, first, second = ["net", "rate", "score"], ["small", 0.1, 81], ["wide", 0.3, 86]
    sample = read_rows([header, ["FIRST TRIES"], first, [], ["LONGER RUNS"], second])
    assert sample.values.tolist() == [81, 86]
    assert "'FIRST TRIES', 'LONGER RUNS'" in sample.source.notes[0]
    with pytest.raises(ValueError, match="two tables, with their headers in row 2 and row 6"):
        read_rows([["Linear"], ["C", "score"], [1, 95], [], ["Nets"], header, first, second])


def test_a_failed_trial_with_one_cell_is_no_heading(read):
    sample = read("kernel,gamma,loss\nrbf,0.5,1\nlinear,,\nlinear,,2\nrbf,0.25,3\n")
    assert (len(sample), sample.failed.sum()) == (4, 1)
    assert read("solver,loss\nsgd,1\nadam,\nlion,2\n").failed.tolist() == [False, True, False]


@pytest.mark.parametrize("word", ["inf", "Infinity", "\u221e", "-inf"])
def test_a_range_with_infinity_stays_numeric(word, read, tmp_path):
    text = MANY.replace("\n7.5", f"\n{word}")
    sample = read(text)
    assert (len(sample), sample.space["x"].lower, sample.space["x"].upper) == (30, 0.5, 29.5)
    assert sample.configs[6:8] == [{"x is infinite": False, "x": 6.5}, {"x is infinite": True}]
    mvela.write_space(sample.space, tmp_path / "s.yaml")
    assert read(text, space=tmp_path / "s.yaml").configs == sample.configs


def test_infinity_is_the_last_of_a_few_levels_and_a_word_among_words(read):
    sample = read("p,norm,loss\ninf,inf,1\n1,fro,2\n2,inf,3\n2,fro,inf\n")
    assert (sample.space["p"].sequence, sample.space["norm"].choices) == (
        (1, 2, np.inf),
        ("fro", "inf"),
    )
    assert sample.failed.tolist() == [False, False, False, True]
    assert "p = inf" in str(mvela.explain(sample))


def test_a_row_outside_the_space_is_named_with_its_parameter(read):
    space = cs.ConfigurationSpace({"x": (0.0, 20.0)})
    with pytest.raises(ValueError, match=r"line 22, parameter 'x': 20\.5 is outside.* 9 more"):
        read(MANY, space=space)


def test_rounding_at_a_bound_is_no_violation(read):
    space = cs.ConfigurationSpace({"x": cs.Float("x", (1.23456789e-9, 0.1), log=True)})
    sample = read(f"x,loss\n1.23456789e-9,1\n{float(np.float32(0.1))},2\n", space=space)
    assert [config["x"] for config in sample.configs] == [space["x"].lower, 0.1]


def test_lists_and_objects_in_a_frame_are_choices():
    frame = pd.DataFrame({"x": [[64, 32], (8,), {"a": 1}], "loss": [1, 2, 3]})
    sample = mvela.read_trials(frame, objective="loss", maximize=False)
    assert [config["x"] for config in sample.configs] == [(64, 32), (8,), "{'a': 1}"]


def test_layer_sizes_are_no_decimals(read):
    sample = read('layers,loss\n"64,32",0.5\n"128,128",0.25\n')
    assert [config["layers"] for config in sample.configs] == ["64,32", "128,128"]


def test_bookkeeping_results_and_seeds_are_no_parameters(read):
    header = "id,date,rank,precision,loss_weight,seed,loss,valAcc,runtime\n"
    rows = [
        f"{i},2024-01-{i + 1:02},{4 << i // 4},{16 << i // 2 % 2},0.{i // 2 + 1},{i},{i},0.{i},9"
        for i in range(8)
    ]
    sample = read(header + "\n".join(rows))
    assert set(sample.space) == {"rank", "precision", "loss_weight"}
    assert sample.values.tolist() == [0.5, 2.5, 4.5, 6.5]
    assert set(sample.source.ignored) == {"id", "date", "seed", "valAcc", "runtime"}
    assert set(read(header + "\n".join(rows), parameters=["SEED"]).space) == {"seed"}


def test_a_result_with_an_unknown_name_is_not_taken_for_a_parameter(read):
    text = "x,loss,other\n" + "".join(f"{i % 7},{i},{i * i}\n" for i in range(30))
    with pytest.raises(ValueError, match=r"'other' may be .* moves with the objective"):
        read(text)


def test_fidelities_are_not_mixed_unless_asked_for(read):
    text = "x,budget,loss\n1,1,0.9\n2,1,0.8\n3,1,0.7\n2,9,0.3\n3,9,0.2\n"
    assert read(text).values.tolist() == [0.3, 0.2]
    assert read(text).left_out == {"at another budget": 3}
    assert read(text, fidelity=1).values.tolist() == [0.9, 0.8, 0.7]
    assert read(text, fidelity="all").values.tolist() == [0.9, 0.3, 0.2]
    with pytest.raises(ValueError, match=r"at fidelity 3; it has 9 \(2\), 1 \(3\)"):
        read(text, fidelity=3)


def test_a_learning_curve_counts_at_its_end(read):
    rows = (f"{x},{epoch},{x / epoch}\n" for x in (20, 40) for epoch in range(1, 21))
    assert read("x,epoch,loss\n" + "".join(rows)).values.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("limit", "unit"), [("RUNS", "rows"), ("CELLS", "cells"), ("BYTES", "bytes")]
)
def test_input_past_a_limit_is_refused(limit, unit, read, monkeypatch):
    monkeypatch.setattr(runs, f"MAX_{limit}", 20)
    with pytest.raises(ValueError, match=f"more than the 20 {unit} allowed"):
        read(MANY + MANY.replace(".5", ".7"))


def test_too_many_parameters_are_refused():
    table = {f"x{i}": [1, 2] for i in range(501)} | {"loss": [1, 2]}
    with pytest.raises(ValueError, match="more than the 500 parameters allowed"):
        mvela.read_trials(table, objective="loss", maximize=False)


def test_a_row_number_beyond_any_sheet_is_refused(tmp_path):
    pd.read_csv(io.StringIO(CLEAN)).to_excel(sound := tmp_path / "sound.xlsx")
    with zipfile.ZipFile(sound) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'<row r="6"', b'<row r="6000000000"'))
    with pytest.raises(ValueError, match="beyond a sheet's last"):
        mvela.read_trials(tmp_path / "t.xlsx", objective="loss", maximize=False)
