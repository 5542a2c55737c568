"""The main command's options by task, with those that most people need first."""

import click

_TASKS = {
    "Most runs need only these": "--labels --report -k --ignore --per --text",
    "Choose and prepare the columns": "--save-plan --plan --columns --categories --missing --weights --as-of "
    "--log --no-log --scale --metric --gaps --keep-strays --transpose --embedder --feature-names",
    "Choose k": "--method --option --min-k --max-k --geometry --outcome",
    "Mend and name the clusters": "--merge --divide --min-share --names",
    "Hand them over": "--profile --tree --save --sql --plot --json --strength --members",
    "Settle how FILE is read": "--sheet --delimiter --decimal --encoding --header",
}


class Grouped(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        records = {each.opts[-1]: record for each in options if (record := each.get_help_record(ctx))}
        tasks = {task: [records.pop(flag) for flag in flags.split()] for task, flags in _TASKS.items()}
        for task, own in (tasks | {"Run": list(records.values())}).items():
            with formatter.section(task):
                formatter.write_dl(own)
