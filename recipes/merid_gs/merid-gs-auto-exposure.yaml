# zoo reconstruct SCENE --out RUN -m MODEL
base: merid-gs
summary: "The scene settings of a model that has none: without references, one tone curve exposes the whole capture"
scene: {auto_exposure: true}
