import re


def about(subject, question):
    for pattern, name in [(r"\{\w*\}|\b(?:it|they)\b", subject), (r"\b(?:its|their)\b", subject + "'s")]:
        found = re.search(pattern, question)
        if found:
            return question[: found.start()] + name + question[found.end() :]
    return f"{subject}: {question}"


def cell(found):
    if not found["answer"]:
        return "Not found"
    return f"{found['answer']} [{found['source']}]"


def run(subjects: list[str], questions: list[str], format: str = "csv"):
    answers = iter(ask_all([about(subject, question) for subject in subjects for question in questions]))
    rows = [{"Subject": subject} | {question: cell(next(answers)) for question in questions} for subject in subjects]
    save_table(f"table.{format}", rows)
    return rows
