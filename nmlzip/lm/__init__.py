"""`-m lm`: a language model predicts each token, with the same bytes on every CPU. Nothing else needs this package.

- `hub` finds a model's folder. `architecture`, `tensors` and `vocabulary` read it, `weights` quantises it, and
  `loading` keeps the result, with the hash that files name it by.
- `network` runs it over up to 64 positions at once. Its products are of bytes, and so exact; the rest is float32 in a
  fixed order. A position's logits are therefore the same whether it is computed alone, as a decoder may have to, or
  with its neighbours, as an encoder does.
- `predictor` mixes those logits with what the block has shown so far, and `coding` is the loop over passes.
- `method` is the format, and `model` what a user picks.

All but `hub`, `tokenising` and `model` is part of the format, which docs/format/lm.md specifies.
"""
