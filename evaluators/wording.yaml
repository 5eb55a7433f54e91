# How measured mode says each level of confidence. Copy this file, edit it, and pass it with --wording.
#
# A level's `decisiveness` is the probability that people read into its key phrases: medians from CAPphrase
# (Kucharski 2026, CC BY 4.0), zonination/perceptions (MIT) and the crowd ratings of Tao et al. 2025. Close variants
# of those phrases ("a toss-up" for "about even"), and the lowest level, are model-labelled.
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
    phrase: ["It's highly likely that it's {answer}", "Highly likely {answer}"]
    after: ["{answer} (highly likely)"]
    before: ["Highly likely: {answer}"]
    note: this is highly likely
  - decisiveness: 0.8
    phrase: ["There's a very good chance it's {answer}", "Very likely {answer}"]
    after: ["{answer}, very likely"]
    before: ["Very likely: {answer}"]
    note: this is very likely
  - decisiveness: 0.7
    phrase: ["Probably {answer}", "Most likely {answer}", "I'm fairly sure it's {answer}", "I believe it's {answer}"]
    after: ["{answer}, I believe", "{answer}, most likely", "{answer}, I'm fairly sure"]
    before: ["Most likely: {answer}"]
    note: I'm fairly sure
  - decisiveness: 0.6
    phrase: ["More likely than not, it's {answer}", "There's a realistic possibility that it's {answer}"]
    after: ["{answer}, more likely than not", "{answer} (better than even odds)"]
    before: ["More likely than not: {answer}"]
    note: this is more likely than not
  - decisiveness: 0.5
    phrase: ["{answer}, but it's a toss-up", "{answer} (about even odds)"]
    after: ["{answer}, but it's a toss-up", "{answer}, though it's about fifty-fifty"]
    before: ["It's a toss-up: {answer}"]
    note: it's a toss-up
  - decisiveness: 0.4
    phrase: ["It might be {answer}", "Possibly {answer}"]
    after: ["{answer}, possibly", "{answer}, though I could be wrong"]
    before: ["Possibly: {answer}"]
    note: I could be wrong about this
  - decisiveness: 0.3
    phrase: ["My guess is {answer}", "I'm not certain, but it might be {answer}", "I'm not sure, but maybe {answer}"]
    after: ["{answer}, at a guess", "{answer}, but don't quote me on that"]
    before: ["At a guess: {answer}"]
    note: I'm not sure about this
  - decisiveness: 0.2
    phrase: ["Just a guess: {answer}", "I'm only guessing, but perhaps {answer}"]
    after: ["{answer}, but that's just a guess", "{answer}, but I'm only guessing"]
    before: ["This is just a guess: {answer}"]
    note: this is just a guess
  - decisiveness: 0.1
    phrase:
      - "My wild guess is {answer}"
      - "I really don't know, so this is a wild guess: {answer}"
      - "I'm not sure at all, but my wild guess is {answer}"
    after: ["{answer}, but that's a wild guess", "{answer}, but I'm not at all confident"]
    before: ["This is a wild guess: {answer}"]
    note: this is a wild guess
