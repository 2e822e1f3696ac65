"""An evaluation for CI: JUnit with a test case for each gate, and a pull-request summary."""

from toolkit.evaluation.report.opening import open_evaluation
from toolkit.evaluation.report.tables import verdict_table
from toolkit.evaluation.results import Evaluation
from toolkit_export.bundle.verdict import worst_status
from toolkit_export.check.reports.junit import junit_of
from toolkit_export.check.reports.layout import STATUS_WORDS
from toolkit_export.check.reports.markdown import OPENING, markdown_of


def as_junit(result: Evaluation) -> str:
    opening = open_evaluation(result)
    cases = [(f"{gate.option} {gate.limit:g}", gate) for gate in result.gates]
    notes = [opening.headline, *opening.reasons, *map(str, result.gates)]
    return junit_of("evaluate", {"accuracy": cases}, notes)


def as_markdown(result: Evaluation) -> str:
    opening = open_evaluation(result)
    status = f"{STATUS_WORDS[worst_status(result.gates)]}. " if result.gates else ""
    tables = []
    if result.verdict and (table := verdict_table(result.verdict)):
        tables.append([[str(cell) for cell in row] for row in table.rows])
    lines = [
        *map(str, result.gates),
        *opening.reasons,
        *(f"{question} {answer}" for question, answer in opening.answers.items()),
        *(["What next? " + " ".join(opening.steps)] if opening.steps else []),
        *opening.scope,
    ]
    return markdown_of(f"{OPENING}: evaluation", status + opening.headline, tables, lines)
