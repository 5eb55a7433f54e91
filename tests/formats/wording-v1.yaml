format: 1
language: en
rival: "Or {answer}."
rival_sentence: "Or: {answer}."
second_thought: "Then again, {note}."
closing: "Mind: {note}."
levels:
  - decisiveness: 0.3
    phrase: ["Perchance {answer}"]
    after: ["{answer}, perchance"]
    before: ["Perchance: {answer}"]
    note: this is doubtful
