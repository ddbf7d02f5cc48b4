"""The Painless scripts. Their sources are constant, and all values go in as parameters."""

from collections.abc import Sequence
from typing import Any

from laurus_dsl.engines.opensearch.columns import AXES
from laurus_dsl.engines.opensearch.layout import Layout
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.geodesy import EARTH_RADIUS
from laurus_dsl.semantics import query as q

# As `geodesy.distance_between`, to the nearest of several centres.
_METRES = f"""
double metres = Double.MAX_VALUE;
for (def centre : params.centres) {{
  def axes = centre.axes; def at = centre.at;
  if (doc[axes[0]].size() == 0) continue;
  double a = doc[axes[0]].value; double b = doc[axes[1]].value;
  double da = a - at[0]; double db = b - at[1];
  if (axes.size() == 3) {{
    double dc = doc[axes[2]].value - at[2];
    metres = Math.min(metres, Math.hypot(Math.hypot(da, db), dc));
  }} else {{
    double north = Math.sin(Math.toRadians(da) / 2); double east = Math.sin(Math.toRadians(db) / 2);
    double scale = Math.cos(Math.toRadians(at[0])) * Math.cos(Math.toRadians(a));
    double chord = Math.min(1.0, north * north + scale * east * east);
    metres = Math.min(metres, 2 * {EARTH_RADIUS} * Math.asin(Math.sqrt(chord)));
  }}
}}"""
# As `execute.similarity`: the weighted sum of similarities, or of closenesses, which never tie.
_SIMILARITY = """
double total = 0;
for (def clause : params.clauses) {
  def values = doc[clause.path];
  if (values.size() == 0) continue;
  BytesRef stored = values.value; byte[] bytes = stored.bytes; int at = stored.offset;
  List query = clause.vector; String metric = clause.metric;
  boolean apart = metric == 'Euclidean' || metric == 'Manhattan';
  double product = 0; double squares = 0; double steps = 0;
  for (int i = 0, size = query.size(); i < size; i++) {
    double x = Float.intBitsToFloat((bytes[at] & 255) | (bytes[at + 1] & 255) << 8
      | (bytes[at + 2] & 255) << 16 | bytes[at + 3] << 24);
    double y = (double) query.get(i);
    at += 4;
    if (apart) { x -= y; steps += Math.abs(x); } else { product += x * y; }
    squares += x * x;
  }
  double near = product;
  if (apart) { near = metric == 'Euclidean' ? -Math.sqrt(squares) : -steps; }
  else if (metric != 'DotProduct') {
    double norms = Math.sqrt(squares) * clause.length;
    near = norms == 0 ? 0 : Math.max(-1, Math.min(1, product / norms));
  }
  if (params.similarity) {
    near = apart ? Math.exp(near)
      : metric == 'Angular' ? 1 - Math.acos(near) / Math.PI : Math.max(near, 0);
  }
  total += clause.weight * near;
}
return total;"""


def _script(source: str, **params: Any) -> Json:
    return {"source": source, "params": params}


_WITHIN, _DISTANCE, _NEARNESS = (
    " ".join(source.split())
    for source in (
        f"{_METRES} return metres <= params.radius;",
        f"{_METRES} return metres;",
        _SIMILARITY,
    )
)


def _centres(clauses: Sequence[q.Within | q.Nearest], layout: Layout) -> list[Json]:
    return [
        {
            "axes": [f"{layout.columns[field.name].path}.{axis}" for axis in AXES[field.kind]],
            "at": [float(number) for number in clause.centre],
        }
        for clause in clauses
        for field in [clause.field]
        if not isinstance(clause.centre, q.DocumentValue)
    ]


def within(clause: q.Within, layout: Layout) -> Json:
    script = _script(_WITHIN, centres=_centres([clause], layout), radius=float(clause.radius))
    return {"script": {"script": script}}


def nearest_first(centres: Sequence[q.Within | q.Nearest], layout: Layout) -> Json:
    script = _script(_DISTANCE, centres=_centres(centres, layout))
    return {"_script": {"type": "number", "order": "asc", "script": script}}


def most_similar_first(clauses: Sequence[Json], *, similarity: bool) -> Json:
    script = _script(_NEARNESS, clauses=clauses, similarity=similarity)
    return {"_script": {"type": "number", "order": "desc", "script": script}}
