"""Prints tables as Markdown, in the form that docs/performance.md holds them."""


def show(title: str, heads: list[str], rows: list[list[str]]) -> None:
    if rows:
        print(f"\n{title}\n\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
        print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", flush=True)
