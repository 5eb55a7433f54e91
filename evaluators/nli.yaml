# The NLI judge: the local judge finds claims and hedges, and a cross-encoder decides whether a sample entails a claim.
version: 1
kind: nli
model: cross-encoder/nli-deberta-v3-small
# How a short answer is made into a statement, on both sides.
statement: "{question} The answer is {answer}."
