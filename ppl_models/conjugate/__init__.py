"""One plain PyMC declaration for each family in ``analytic``, in a file and function of the same name.

A declaration tells the generative story over the raw observations. It forms no sufficient statistic and
imports only PyMC, so that it is an independent witness for the closed form. ``ppl_models.declare`` checks
the data and calls the right one. Counts are observed as floats, since PyMC would cut integers to 32 bits.
"""
