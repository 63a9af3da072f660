"""Scalings, views, projections and the filling of gaps, for samples, instances and maps alike.

`FeatureScaler` is for users; the estimators use the rest.
"""

from fewparts.preprocessing._filler import Filler, filled_for_training
from fewparts.preprocessing._gaps import feature_means, filled
from fewparts.preprocessing._moments import Moments
from fewparts.preprocessing._projections import (
    averaging,
    principal_axes,
    random_projection,
    singular_vectors,
)
from fewparts.preprocessing._scaling import SCALINGS, Scaling, distinct_scalings
from fewparts.preprocessing._shapes import Shape, are_counts, recognised_shape, shape_text
from fewparts.preprocessing._transformer import ROWS, FeatureScaler, RowEstimator, RowTransformer
from fewparts.preprocessing._views import View, stays_sparse
