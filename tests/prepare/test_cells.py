"""Single cells: genes go by their names, counts are normalised, and markers describe the clusters."""

import json

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.prepare.encoding import genes

N, GENES = 300, 120
TYPES = np.arange(N) % 3
NAMES = [f"{'ABCZ'[min(j // 10, 3)]}{j}" for j in range(GENES)]


@pytest.fixture
def cells(rng):
    """Each type has ten genes of its own, and the depth of sequencing varies more than they do."""
    rates = np.where(np.arange(GENES) // 10 == TYPES[:, None], 6, 1) * rng.lognormal(1, 0.5, (N, 1))
    obs = pd.DataFrame({"donor": pd.Categorical(rng.choice(["d1", "d2"], N))}, [f"c{i}" for i in range(N)])
    return anndata.AnnData(sparse.csr_matrix(rng.poisson(rates), dtype="f4"), obs, pd.DataFrame(index=NAMES))


@pytest.fixture(params=["memory", "file", "backed"])
def given(request, tmp_path):
    def give(cells):
        if request.param == "memory":
            return cells
        cells.write_h5ad(path := tmp_path / "cells.h5ad")
        return path if request.param == "file" else anndata.read_h5ad(path, backed="r")

    return give


def initials(clustering):
    return sorted(
        "".join(sorted({gene[0] for gene in each.split(", ")})) for each in clustering.profile().phrases
    )


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix, sparse.csr_matrix.toarray])
def test_counts_are_normalised_and_described_by_markers(layout, cells, given):
    cells.X = layout(cells.X)
    result = whichk.choose_k(given(cells))
    assert adjusted_rand_score(TYPES, result.labels) > 0.98 and initials(result) == ["A", "B", "C"]
    labelled = result.labelled()
    assert list(labelled) == ["donor", "cluster"] and labelled.index.equals(cells.obs_names)
    assert labelled.donor.dtype == "category" and list(cells.obs) == ["donor"]


@pytest.mark.parametrize("n_cells", [N, 60])
def test_the_components_are_those_of_the_textbook_steps(n_cells, cells):
    counts = cells.X.toarray()[:n_cells].astype(float)
    logs = np.log1p(counts / counts.sum(axis=1, keepdims=True) * np.median(counts.sum(axis=1)))
    X = sparse.csr_array(counts)
    found = genes.Genes.fitted(X, NAMES).apply(X, NAMES)
    np.testing.assert_allclose(
        np.abs(found), np.abs(PCA(50, svd_solver="full").fit_transform(logs)), atol=0.01
    )


def test_the_most_variable_genes_are_kept(rng, monkeypatch):
    monkeypatch.setattr(genes, "_VARIABLE_GENES", 100)
    rates = np.where(np.arange(2000) // 10 == TYPES[:, None], 8, 1) * rng.lognormal(0, 1, 2000).clip(0.5)
    kept = genes.Genes.fitted(sparse.csr_array(rng.poisson(rates)), list(map(str, range(2000)))).names
    assert len(kept) == 100 and sum(int(name) < 30 for name in kept) >= 27


@pytest.mark.parametrize("form", ["counts", "logs", "few"])
def test_genes_are_matched_by_name(form, cells, rng, tmp_path):
    cells = cells[:, :30].copy() if form == "few" else cells
    cells.X = cells.X if form == "counts" else cells.X.log1p()
    result = whichk.choose_k(cells).at(3)
    result.save(tmp_path / "m.json")
    model, shuffled = whichk.load(tmp_path / "m.json"), cells[:, rng.permutation(cells.n_vars)].copy()
    assert (model.predict(shuffled) == result.labels).all()
    assert (model.predict(shuffled[:7]) == result.labels[:7]).all()
    assert adjusted_rand_score(whichk.choose_k(shuffled).at(3).labels, result.labels) > 0.98
    with pytest.raises(ValueError, match="lacks 20 genes"):
        model.predict(shuffled[:, 20:])


def test_new_cells_may_lack_a_few_genes_but_not_come_in_another_unit(cells, tmp_path):
    result = whichk.choose_k(cells)
    result.save(tmp_path / "m.json")
    model = whichk.load(tmp_path / "m.json")
    scored = model.score(cells[:, :-3])
    assert (scored.labels == result.labels).all() and "3 genes" in scored.notes[0]
    with pytest.raises(ValueError, match="AnnData"):
        model.predict(cells.X.toarray())
    with pytest.raises(ValueError, match="genes"):
        model.to_sql("cells")
    cells.X = cells.X.log1p()
    with pytest.raises(ValueError, match="raw counts"):
        model.predict(cells)


def test_the_embedding_of_the_neighbours_or_any_that_is_named(cells, given, rng, tmp_path):
    cells.obsm["X_harmony"] = 12 * np.eye(20)[TYPES] + rng.normal(size=(N, 20))
    cells.obsm["X_pca"] = cells.obsm["X_harmony"] + 14 * np.eye(20)[5] * (np.arange(N) % 2)[:, None]
    cells.obsm["X_umap"] = 9 * (np.arange(N) % 2)[:, None] + rng.normal(size=(N, 2))
    cells.uns["neighbors"] = {"params": {"use_rep": "X_harmony", "n_pcs": 18}}
    cells.var = pd.DataFrame({"feature_name": NAMES}, [f"ENSG{j}" for j in range(GENES)])
    data = given(cells)
    result = whichk.choose_k(data)
    assert (result.k, result.features[-1], initials(result)) == (3, "X_harmony[17]", ["A", "B", "C"])
    assert (result.predict(data) == result.labels).all()
    result.save_plan(tmp_path / "plan.csv")
    assert whichk.choose_k(data, plan=tmp_path / "plan.csv").features == result.features
    found = {key: whichk.choose_k(data, columns=key).k for key in ("X_pca", "X_umap", "X")}
    assert found == {"X_pca": 6, "X_umap": 2, "X": 3}


def test_layers_are_never_read(cells, tmp_path):
    cells.layers["spliced"] = cells.X
    cells.write_h5ad(tmp_path / "t.h5ad")
    with h5py.File(tmp_path / "t.h5ad", "r+") as file:
        del file["layers/spliced/data"]
    assert whichk.choose_k(tmp_path / "t.h5ad").k == 3


def test_few_counts_are_no_codes_of_a_survey(rng):
    X = rng.integers(1, 6, (N, 20)).astype(float)
    X[TYPES == 0, :5] = 99
    cells = anndata.AnnData(X, var=pd.DataFrame(index=NAMES[:20]))
    result = whichk.choose_k(cells)
    assert result.features == NAMES[:20] and adjusted_rand_score(TYPES == 0, result.labels) == 1


def test_a_model_that_knows_genes_only_by_position_still_labels(cells, tmp_path):
    result = whichk.choose_k(cells.X.log1p()).at(3)
    result.save(tmp_path / "m.json")
    document = json.loads((tmp_path / "m.json").read_text()) | {"features": [f"X[{j}]" for j in range(GENES)]}
    (tmp_path / "m.json").write_text(json.dumps(document))
    cells.X = cells.X.log1p()
    assert (whichk.load(tmp_path / "m.json").predict(cells) == result.labels).all()


def test_a_tree_asks_about_genes(cells):
    result = whichk.choose_k(cells)
    tree = result.tree()
    assert all(gene[0] in "ABC" for gene in tree.columns) and tree.fidelity > 0.9
    assert np.mean(tree.predict(cells[:, ::-1].copy()) == result.labels) > 0.9
