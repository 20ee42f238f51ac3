"""The blocks that a program prints for one model, joined into one table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reprobit.published.echo import fits_model, follows_fit
from reprobit.published.printed_table import UNNAMED, PrintedModel, PrintedTable
from reprobit.published.vocabulary import is_intercept

_DESCRIPTIVE = re.compile(
    r"descriptive|summary stat|correlation|characteristics of|baseline char|"
    r"balance|\bmeans?\b|\bs\.?d\b|deviation",
    re.I,
)
_PREDICTS = re.compile(r"(?:table \S+ )?(?:adjusted |average )?predicted probabilit", re.I)
_NO_RESULTS = re.compile("Variable Encoding|Variables.? Codings|Class Level Information|Iteration History")
_NOT_OF_TERMS = re.compile(
    r"(?:scale|correlation|dispersion) (?:parameters|model|coefficients)|smooth terms", re.I
)
_COMPARES_FITS = re.compile(r"\b(?:Res(?:id)?\. ?Df|n(?:o\.)?par|LR\.stat)\b|#Df")
"""The headings of R's `anova` and `lrtest`, whose rows are steps or models."""
_OF_THE_FIT = re.compile(r"(?:estat|lroc|lfit|lstat|fitstat)\b")
_ELSEWHERE = re.compile(
    r"\b(?:at|over|subpop|expression|ey[de]x|dyex) ?\(|\bif\b|predict\(xb|\bmargins?\b(?! ?,.*dydx)"
)
"""What makes marginal effects other than the model's own."""
_SUMMARY_OF = re.compile(
    r"(?:print\()?(\w+)\.summary.*|(?:\w+::)?(?:summary|print|coeftest|tidy|display)\(([\w.]+)[,)].*|([\w.]+)"
)
_RESTATES = re.compile(
    r"(?:(?:print|summary|(?:np\.)?exp|round|signif|cbind|coef\w*|confint[.\w]*|margins|avg_slopes)\("
    r"|(?:broom::)?glance\(|(?:as\.data\.frame|[AB]IC|logLik|deviance)\("
    r"|\.(?:params|conf_int\(|summary\(|get_margeff\((?:at=.(?:mean|overall).)?)"
    r"|(?!at\b|alpha|level)\b\w+ ?=|[\d, )]|\$coef\w*)*+"
)
"""What is left of a command that gives a model's odds ratios, limits or effects, without its name."""


def is_regression(table: PrintedTable) -> bool:
    """Whether the table has estimates of a model, and does not merely describe the data."""
    roles = {c.statistic.role for c in table.cells if not c.other_roles or c.printed.text[0] in "(["}
    terms = {cell.label for cell in table.cells if cell.statistic.role == "estimate"}
    if table.layout == "long" or not terms:
        return table.layout == "long"
    if any(map(is_intercept, terms)) or table.caption == "Coefficients:":
        return True
    if _PREDICTS.match(table.caption):
        return False
    fitted = any(not cell.statistic.family and cell.statistic.kind != "count" for cell in table.cells)
    words = " ".join([table.caption, *(heading for model in table.models for heading in model.headings)])
    described = any(model.description.link or model.description.family for model in table.models)
    uncertain = bool(roles & {"se", "z", "abs_z", "ci_low", "p", "stars"})
    return fitted or (uncertain and (described or not _DESCRIPTIVE.search(words)))


def by_model(tables: Sequence[PrintedTable]) -> Iterator[PrintedTable]:
    """The tables, with the blocks that a program prints for one model joined.

    Blocks that list or describe the data, and SPSS's model without terms, are left out.
    """
    runs: list[list[PrintedTable]] = []
    last_fit: list[PrintedTable] = []
    objects: dict[str, list[PrintedTable]] = {}
    for table in tables:
        for command in (text for grid in table.grids[:1] for text in grid.earlier_commands):
            objects.pop(re.split(" ?(?:<-|=)", command)[0], None)  # the name now means another model
        texts = list(table.grids[0].texts()) if table.program else []
        is_unfitted = texts[:1] == ["Obs"] or any(text.startswith("Step 0") for text in texts)
        compares = bool(table.grids and _COMPARES_FITS.search(" ".join(table.grids[0].texts(2))))
        compares = compares and not any(is_intercept(cell.label) for cell in table.cells)
        is_aside = runs and not table.program and (compares or not is_regression(table))
        if is_unfitted or is_aside or _NO_RESULTS.search(table.caption) or not table.models:
            continue
        grid = table.grids[0] if table.grids else None
        if grid and any(map(fits_model, grid.earlier_commands)):
            last_fit = []
        if grid and grid.program == "stata" and follows_fit(grid.command):
            if last_fit:
                last_fit.append(table if _is_of_the_fit(table) else _unchecked(table))
            elif _is_of_the_fit(table):
                runs.append(last_fit := [table])
        elif runs and table.program and (compares or _NOT_OF_TERMS.search(table.caption)):
            runs[-1].append(_unchecked(table))
        elif (owner := _named_run(objects, table)) is not None:
            owner.append(_restated(table, owner))
        elif grid and not grid.rows and grid.command and grid.program != "stata":
            continue  # a value that was computed from no model
        elif runs and _goes_on(runs[-1], table):
            runs[-1].append(table)
        elif table.program and (first := next((r for r in runs if _is_refit(table, r[0])), None)):
            last_fit = first
            first.append(table)
            objects[_object([table])] = first
        else:
            runs.append([table])
            objects[_object(runs[-1])] = runs[-1]
            last_fit = runs[-1] if is_regression(table) and len(table.models) == 1 else last_fit
    return map(_one_model, runs)


def _estimates(table: PrintedTable) -> set[tuple[str, str, str]]:
    return {(c.equation, c.label, c.statistic.name) for c in table.cells if c.statistic.role == "estimate"}


def _is_refit(table: PrintedTable, earlier: PrintedTable) -> bool:
    """Whether a log prints the very same model again."""
    numbers = ([(c.label, c.printed.text) for c in t.cells if c.statistic.about] for t in (table, earlier))
    return (
        len(table.models) == 1
        and len(table.cells) == len(earlier.cells)
        and [] != next(numbers) == next(numbers)
    )


def _has_effects(table: PrintedTable) -> bool:
    return any(cell.statistic.family in ("ame", "mem") for cell in table.cells)


def _is_of_the_fit(table: PrintedTable) -> bool:
    command = table.grids[0].command
    is_known = _has_effects(table) or (_OF_THE_FIT.match(command) and not _estimates(table))
    return bool(is_known) and len(table.models) == 1 and not _ELSEWHERE.search(command)


def _unchecked(table: PrintedTable) -> PrintedTable:
    reason = f"It is printed by `{table.grids[0].command[:80]}`, which reprobit does not compute."
    cells = [cell.unchecked(reason) for cell in table.cells if cell.printed.text]
    return replace(table, cells=cells, models=tuple(PrintedModel(m.name) for m in table.models))


def _object(run: Sequence[PrintedTable]) -> str:
    """The name that a session of R or Python has for the model whose summary this is."""
    grids = run[0].grids[:1] if run[0].program in ("r", "statsmodels") else ()
    commands = [text for grid in grids for text in (*grid.earlier_commands[-1:], grid.command)]
    found = next(filter(None, map(_SUMMARY_OF.fullmatch, commands)), None)
    return next(filter(None, found.groups())) if found else ""


def _named_run(objects: dict[str, list[PrintedTable]], table: PrintedTable) -> list[PrintedTable] | None:
    """The model that a command of R or Python names, unless the command prints a model of its own."""
    if not table.program or (len(table.models) > 1 and _estimates(table) and table.program != "statsmodels"):
        return None
    grid = table.grids[0]
    names = {*re.findall(r"[\w.]+", grid.command), *re.findall(r"(\w+)\.\w", grid.command)}
    run = next((objects[name] for name in sorted(names) if name in objects), None)
    with_errors = {cell.label for cell in table.cells if cell.statistic.name == "se"}
    return run if run and with_errors.isdisjoint(cell.label for cell in run[0].cells) else None


def _restated(table: PrintedTable, run: Sequence[PrintedTable]) -> PrintedTable:
    """Odds ratios, limits and effects as cells of the model, and anything else unchecked."""
    command, name = table.grids[0].command, re.escape(_object(run))
    fitter = re.search(r"\b(glm|polr|clmm?|glmer)\(", run[0].models[0].description.command)
    profiled = fitter[1] if fitter and "confint(" in command else ""  # we follow the profiles of glm alone
    if (
        len(table.models) > 1
        or profiled not in ("", "glm")
        or not _RESTATES.fullmatch(re.sub(rf"(?<![\w.]){name}(?![\w(])", "", command))
    ):
        return _unchecked(table)
    return replace(table, cells=[cell.profiled() for cell in table.cells]) if profiled else table


def _goes_on(run: Sequence[PrintedTable], table: PrintedTable) -> bool:
    if not table.program or table.program != run[0].program or len(table.models + run[0].models) > 2:
        return False
    first, grid = run[0].grids[0], table.grids[0]
    if _has_effects(table) and not grid.command:
        return True
    # A block of estimates may go on over a page, under the same title.
    counted = [any(cell.statistic.name == "n" for cell in block.cells) for block in (*run, table)]
    if counted[-1] and any(counted[:-1]) and any(map(_estimates, run)):
        return False
    has_coefficients = any(name == "estimate" for block in run for *_, name in _estimates(block))
    fresh = {key for key in _estimates(table) if key[-1] == "estimate" or not has_coefficients}
    repeated = any(
        fresh & _estimates(b) or ("" != table.caption == b.caption and not _estimates(table)) for b in run
    )
    criteria = [[cell for cell in block.cells if cell.statistic.name == "aic"] for block in (*run, table)]
    is_last_line = any(cell.slot and cell.slot.grid for cell in criteria[-2])
    if grid.program == "r" and (is_last_line or (criteria[-1] and any(criteria[:-1]))):
        return False  # a summary ends with its AIC, or starts with it
    return grid.command in ("", first.command) and not repeated and grid.program != "stata"


def _one_model(blocks: Sequence[PrintedTable]) -> PrintedTable:
    if len(blocks) == 1:
        return blocks[0]
    main = next((b for b in blocks if any(cell.statistic.role == "estimate" for cell in b.cells)), blocks[0])
    description = main.models[0].description
    for block in blocks:
        description = description.over(block.models[0].description)
    model = PrintedModel(
        UNNAMED,
        (),
        description,
        tuple(remark for block in blocks for remark in block.models[0].remarks),
        tuple(row for block in blocks for row in block.models[0].base_rows),
    )
    legend = next((block for block in blocks if block.stars_declared), main)
    whole = joined(blocks, [{model.name: UNNAMED for model in block.models} for block in blocks])
    return replace(
        whole,
        layout=main.layout,
        models=(model,),
        caption=main.caption,
        stars=legend.stars,
        stars_declared=legend.stars_declared,
    )


def joined(tables: Sequence[PrintedTable], names: Sequence[dict[str, str]]) -> PrintedTable:
    """One table with the cells and grids of all. `names` has each table's new names for its models."""
    cells, models, start = [], [], 0
    for table, renamed in zip(tables, names, strict=True):
        cells += [
            replace(c, model=renamed[c.model], slot=c.slot and c.slot._replace(grid=c.slot.grid + start))
            for c in table.cells
        ]
        models += [replace(model, name=renamed[model.name]) for model in table.models]
        start += len(table.grids)
    return replace(
        tables[0],
        cells=cells,
        models=tuple(models),
        grids=tuple(grid for table in tables for grid in table.grids),
        notes=tuple(note for table in tables for note in table.notes),
    )
