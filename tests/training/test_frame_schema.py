"""A data frame is read by the same schema as a file."""

import numpy as np
import pandas as pd
import pytest

from shoreup.errors import ShoreupError
from shoreup.training import Learner


def test_a_frame_is_held_to_the_schema():
    y = np.arange(60) % 2
    X = pd.DataFrame({"price": 700 + 900 * y + np.arange(60) % 7, "member": y == 1})
    model = Learner(X, y, X).model
    respelled = X.assign(price=X.price.map("{:,}".format).str.replace(",", "."), member=y)
    assert np.array_equal(model.predict_proba(respelled), model.predict_proba(X))
    assert np.array_equal(model.predict_proba(X.assign(price=1.625)), model.predict_proba(X.assign(price="1.6250")))
    with pytest.warns(UserWarning, match="'price' is empty"):
        model.predict(X.assign(price=np.nan))
    with pytest.raises(ShoreupError, match="column 'member'"):
        model.predict(X.assign(member=y + 5))
