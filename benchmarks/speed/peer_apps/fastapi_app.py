"""The health graph behind FastAPI, written as its tutorial would."""

from fastapi import FastAPI
from health_graph import HealthGraph
from pydantic import BaseModel

app, graph = FastAPI(), HealthGraph()


class Asked(BaseModel):
    rows: list[dict[str, list[float]]]


@app.post("/predict")
def predict(asked: Asked) -> list[list[float]]:
    return graph.of_rows(asked.rows)
