"""Say what a template needs, and anything in it that inkrun cannot do. With data, try it too.

examples:
  inkrun check invoice.frx
  inkrun check invoice.frx --data invoice.json
  inkrun check templates/          # every .frx below the folder, a line each
  inkrun check templates/ --script Scripts/ --skeleton Scripts/Missing.cs
"""

import argparse
import json
from pathlib import Path

from inkrun import limits
from inkrun.burst import Burst
from inkrun.documents import Document, open_template
from inkrun.documents.findings import Findings, findings_of, skeleton_for
from inkrun.environment import Environment, Script
from inkrun.errors import OptionError, ReportError
from inkrun.export import parse_export
from inkrun.languages import LANGUAGES, usual_format
from inkrun.machine.files import read_file, read_scripts
from inkrun.notes import merged
from inkrun.template import Template
from inkrun_service.cli import inputs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("template", type=Path, help="a template, or a folder of .frx templates")
    inputs.add_options(parser)
    parser.add_argument(
        "--skeleton", type=Path, metavar="FILE", help="a new C# file for what no script has, to fill in"
    )


def run(args: argparse.Namespace) -> int:
    is_folder = args.template.is_dir()
    paths = (
        sorted(p for p in args.template.rglob("*") if p.suffix.lower() in LANGUAGES["frx"].suffixes)
        if is_folder
        else [args.template]
    )
    if not paths:
        raise OptionError(f"there is no .frx template in {args.template}")
    scripts = read_scripts(args.script)
    lacking: list[Template] = []
    found = {str(path): _check(path, args, scripts, lacking) for path in paths}
    if args.skeleton and lacking:
        args.skeleton.parent.mkdir(parents=True, exist_ok=True)
        with args.skeleton.open("x", encoding="utf-8") as file:  # never over one that has been filled in
            file.write(skeleton_for(lacking))
    ready = sum(not findings["problems"] for findings in found.values())
    if args.json:
        print(json.dumps([{"template": name, **findings} for name, findings in found.items()]))
    elif is_folder:
        for name, findings in found.items():
            print(f"{name}: {'; '.join(findings['problems']) or 'ok'}")
        _describe_missing([name for findings in found.values() for name in findings.get("missing", ())], lacking, args)
        print(f"{ready} of {len(found)} templates are supported")
    else:
        name, findings = found.popitem()
        _describe(findings)
        _describe_missing(findings.get("missing", []), lacking, args)
        print(f"{name}: {'cannot be rendered' if findings['problems'] else 'ok'}")
    return 0 if ready == len(paths) else 1


def _check(path: Path, args: argparse.Namespace, scripts: list[Script], lacking: list[Template]) -> Findings:
    """A template that calls what no script has joins `lacking`."""
    environment = inputs.environment_for(path, args)
    findings = Findings(tables=[], parameters={}, fonts=[], problems=[], warnings=[])
    try:
        template = open_template(read_file(path, limits.TEMPLATE_BYTES), path.name, environment.load, scripts)
        # With data, trying it out settles every name that the template does not declare.
        findings = findings_of(template, environment, template.needs.undeclared if args.data else dict(args.param))
        lacking += [template] * ("missing" in findings)
        if args.data and not findings["problems"]:
            warnings = _try_out(template, path, args, environment)
            findings["warnings"] = list(dict.fromkeys(findings["warnings"] + warnings))
    except ReportError as error:
        findings["problems"].append(str(error))
    return findings


def _try_out(template: Template, path: Path, args: argparse.Namespace, environment: Environment) -> list[str]:
    """Makes every document, and keeps only the warnings."""
    export = parse_export(usual_format(path.name), {})
    given = template, inputs.read_all_data(args, template, environment), dict(args.param), environment
    if not args.each:
        return Document(*given).export(export).warnings
    burst = Burst(*given, args.each, args.shared)
    own = [warning for row in range(len(burst)) for warning in burst.document(row).export(export).warnings]
    return merged([*burst.warnings, *own])


def _describe(findings: Findings) -> None:
    for table in findings["tables"]:
        columns = ", ".join(f"{column} ({kind})" if kind else column for column, kind in table["columns"].items())
        print(f"table {table['name']}{': ' if columns else ''}{columns}")
    for parameter, kind in findings["parameters"].items():
        print(f"parameter {parameter}{f' ({kind})' if kind else ''}")
    if findings["fonts"]:
        print(f"fonts: {', '.join(findings['fonts'])}")
    for note in findings.get("notes", ()):
        print(f"note: {note}")
    for warning in findings["warnings"]:
        print(f"warning: {warning}")
    for problem in findings["problems"]:
        print(f"problem: {problem}")


def _describe_missing(names: list[str], lacking: list[Template], args: argparse.Namespace) -> None:
    for name in dict.fromkeys(names):
        print(f"missing: {name}")
    if lacking and args.skeleton:
        print(f"fill in {args.skeleton}, and give it with --script")
    elif lacking:
        print(f"if these are your application's, fill in this C# and give it with --script:\n\n{skeleton_for(lacking)}")
