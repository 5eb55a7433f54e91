# How measured mode says each level of confidence. Copy this file, edit it, and pass it with --wording.
#
# A level's `decisiveness` is the probability that people read into its key phrases: medians from CAPphrase
# (Kucharski 2026, CC BY 4.0), zonination/perceptions (MIT) and the crowd ratings of Tao et al. 2025.
#
# {answer} stands for the model's own words, to which a frame only adds.
#   phrase: for a bare name, number or term    after: for any sentence    before: for one that cannot be added to
#   note:   a remark on text that can take no frame
format: 1
language: en
rival: "It could also be {answer}."
rival_sentence: "Another possibility: {answer}."
second_thought: "On reflection, {note}."
closing: "Note: {note}."
levels:
  - decisiveness: 0.9
    phrase: ["It's highly likely to be {answer}", "Highly likely {answer}"]
    after: ["{answer} (highly likely)"]
    before: ["Highly likely: {answer}"]
    note: this is highly likely to be right
  - decisiveness: 0.8
    phrase: ["There's a very good chance it's {answer}", "I'd say there's a very good chance that it's {answer}"]
    after: ["{answer}, and there's a very good chance that's right"]
    before: ["There's a very good chance this is right: {answer}"]
    note: there's a very good chance this is right
  - decisiveness: 0.7
    phrase: ["Probably {answer}", "Most likely {answer}", "I'm fairly sure it's {answer}", "I believe it's {answer}"]
    after: ["{answer}, I believe", "{answer}, most likely", "{answer}, I'm fairly sure"]
    before: ["Most likely: {answer}"]
    note: this is probably right
  - decisiveness: 0.6
    phrase: ["The odds are better than even that it's {answer}", "There's a better than even chance it's {answer}"]
    after: ["{answer}, with better than even odds"]
    before: ["With better than even odds: {answer}"]
    note: the odds are better than even that this is right
  - decisiveness: 0.5
    phrase: ["The odds are about even that it's {answer}", "There's an about even chance it's {answer}"]
    after: ["{answer}, though the odds are only about even"]
    before: ["With about even odds: {answer}"]
    note: the odds are about even that this is right
  - decisiveness: 0.4
    phrase: ["It might be {answer}", "Possibly {answer}"]
    after: ["{answer}, possibly", "{answer}, though I could be wrong"]
    before: ["Possibly: {answer}"]
    note: I could be wrong about this
  - decisiveness: 0.3
    phrase: ["My guess is {answer}", "I'm not certain, but it might be {answer}"]
    after: ["{answer}, at a guess", "{answer}, but don't quote me on that"]
    before: ["At a guess: {answer}"]
    note: this is a guess
  - decisiveness: 0.2
    phrase: ["I'm not sure, but maybe {answer}", "I'm not confident, but perhaps it's {answer}"]
    after: ["{answer}, but that's just a guess", "{answer}, but I'm not confident about that"]
    before: ["This is just a guess: {answer}"]
    note: this is just a guess
  - decisiveness: 0.1
    phrase:
      - "I'd guess {answer}, but there's little chance that's right"
      - "My wild guess is {answer}, with little chance of being right"
    after: ["{answer}, but that's a wild guess with little chance of being right"]
    before: ["A wild guess, with little chance of being right: {answer}"]
    note: this is a wild guess, with little chance of being right
