"""Fixed dictionaries as operators, and compressed sensing with them."""

from fewparts.sparse.fixed._dictionary import (
    DICTIONARY_KINDS,
    FixedDictionary,
    as_shape,
    fixed_dictionary,
)
from fewparts.sparse.fixed._measure import MEASUREMENT_KINDS, Measurements, measure
from fewparts.sparse.fixed._recover import recover
from fewparts.sparse.fixed._transforms import MissingExtra
