import re


def about(subject, question):
    named = re.sub(r"\{\w*\}|\b(?:it|they)\b", lambda _: subject, question, count=1)
    named = re.sub(r"\b(?:its|their)\b", lambda _: subject + "'s", named, count=1) if named == question else named
    return named if named != question else f"{subject}: {question}"


def cell(found):
    if not found["answer"]:
        return "Not found"
    return f"{found['answer']} [{found['source']}]"


def run(subjects: list[str], questions: list[str], format: str = "csv"):
    answers = iter(ask_all([about(subject, question) for subject in subjects for question in questions]))
    rows = [{"Subject": subject} | {question: cell(next(answers)) for question in questions} for subject in subjects]
    save_table(f"table.{format}", rows)
    return rows
