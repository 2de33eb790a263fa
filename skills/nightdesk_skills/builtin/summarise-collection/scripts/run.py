def run(collection: str = "default", sentences: int = 3, limit: int = 100):
    found = documents(collection)
    rows = [{"Document": name, "Key sentences": " ".join(summarise(name, sentences))} for name in found[:limit]]
    if len(found) > limit:
        print(f"Only the first {limit} of {len(found)} documents were read.")
    return rows
