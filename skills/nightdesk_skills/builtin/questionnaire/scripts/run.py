import re


def questions_in(text):
    cells = [cell.split(": ")[-1] for line in text.splitlines() for cell in line.split("; ")]
    return [re.sub(r"^\W*(?:[A-Z]?\d[\d.]*\W+)?", "", cell) for cell in cells if cell.strip().endswith("?")]


def run(questions: list[str] = [], document: str = "", format: str = "csv"):
    asked = questions + (questions_in(read(document)) if document else [])
    if not asked:
        raise ValueError("Give questions, or a document with lines that end in a question mark.")
    rows = [
        {
            "Question": question,
            "Answer": found["answer"] or "Not found",
            "Quote": found["quote"],
            "Source": found["source"],
        }
        for question, found in zip(asked, ask_all(asked, document))
    ]
    save_table(f"answers.{format}", rows)
    return rows
