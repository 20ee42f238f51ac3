"""Finding the model behind a printed column, from its numbers and the data.

`readings` turns a column into fingerprints, `leads` collects what its words suggest, and `data_catalogue`
lists what the data offer. `rough_search` matches rows to columns by least squares, in each `setting`.
`fine_search` refits the best matches and walks to their `neighbours`, `other_forms` and `controls`.
`proving` puts a fit that rounds to the table before the ordinary audit. `table_search` shares the budget
among the columns, and `account` words the result.

How unlikely a choice is beforehand is counted in digits: minus the decimal logarithm of its probability.
Digits order the search, and a proof must pay them back.
"""
