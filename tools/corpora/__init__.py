"""Prepares the training corpora of the kiosk models, under one convention for boundaries and labels.

- An answer ("yes please", "no thanks"), an acknowledgement ("okay", "I see"), an opening filler or marker
  ("um so", "well"), a greeting, a thanks and a goodbye are acts of their own. Fillers inside an act stay
  in it, and "and" or "but" stays with its clause.
- Form decides the rest: only an imperative is an `order`, and "can you print it" is a `yes_no_question`.
  So is a declarative or fragment said as a question, whose words leave the decision to intonation.
- `disruption` needs words that visibly break off.
- Where the source cannot tell, the label is partial (`order|statement`: any of these) or null.

The labels are the sources' own, edited by the rules here. `examples/` and `dialogs/` are model-written and
model-labelled.
"""
