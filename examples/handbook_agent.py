"""A help desk that searches its handbook only when the model is unsure.

python examples/handbook_agent.py [--model NAME] [--api-base URL] [QUESTION ...]

The handbook describes a made-up tool library, so no model knows its contents.
"""

import argparse
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

from metaprompts.chat import Controller

QUESTIONS = [
    "What is the capital of France?",
    "How long does a loan from the Quillmere Tool Library last?",
    "What is the name of the treasurer's dog?",
]


class Handbook:
    """TF-IDF search over the paragraphs of a folder's text files."""

    def __init__(self, folder: Path) -> None:
        texts = (file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.txt")))
        self.paragraphs = [paragraph.strip() for text in texts for paragraph in text.split("\n\n")]
        self.vectorizer = TfidfVectorizer(stop_words="english")
        self.index = self.vectorizer.fit_transform(self.paragraphs)

    def search(self, question: str) -> list[str]:
        scores = (self.index @ self.vectorizer.transform([question]).T).toarray().ravel()
        return [self.paragraphs[i] for i in scores.argsort()[::-1][:2] if scores[i] > 0.2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", default=QUESTIONS)
    parser.add_argument("--model", default="embedded")
    parser.add_argument("--api-base")
    arguments = parser.parse_args()

    controller = Controller(
        Handbook(Path(__file__).with_name("handbook")).search,
        arguments.model,
        api_base=arguments.api_base,
        system="Give only the answer, in a few words.",
        settings={"max_tokens": 40},
    )
    for question in arguments.questions:
        decision = controller.ask(question)
        print(f"\n{question}\n{decision.text}")
        for step in decision.trace:
            confidence = "" if step.confidence is None else f" ({step.confidence:.0%})"
            print(f"  {step.name}: {step.detail}{confidence}")


if __name__ == "__main__":
    main()
