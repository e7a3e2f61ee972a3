"""The context mixer, which codes any bytes. docs/mixer.md explains it, and docs/format/mixer.md specifies it.

The data is a sequence of tokens: single bytes, or the words of a vocabulary that comes first. A tree spells each token
in one to five steps, and a step picks one of 32 branches by five binary decisions. The 31 decisions that a step could
need lie in the lanes of one vector, so all are predicted at once, as PAQ predicts one:

1. Each context finds a slot in a hash table, with a logit for every decision and a summary of the slot's past.
2. The match model names the token that followed the last time, and how far it deserves trust.
3. A gated sum of all that gives the logits. A deep network adds mixers chosen by small contexts, and an SSE stage.
4. The step is coded, and everything takes one step down the gradient of its cost.

While the match is nearly certain, a token is coded as one yes-or-no decision, and the network is skipped.
"""
