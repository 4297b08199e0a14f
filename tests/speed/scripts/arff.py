"""A matrix of whole numbers as WEKA reads it."""


def write_arff(path, matrix, labels):
    width = matrix.shape[1]
    lines = ["@relation texts", *(f"@attribute f{column} numeric" for column in range(width))]
    lines += ["@attribute class {deceptive,truthful}", "@data"]
    lines += [
        ",".join([*map(str, row), label])
        for row, label in zip(matrix.toarray().astype(int).tolist(), labels, strict=True)
    ]
    path.write_text("\n".join(lines))
    return path
