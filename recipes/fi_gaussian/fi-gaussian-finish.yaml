# zoo train fi-gaussian-finish data.root=DATA train.init=runs/fi-gaussian --out runs/fi-gaussian-finish
base: fi-gaussian
summary: Fi-Gaussian at a width that a CPU can train, finished on large crops
augment: {crop: [112, 160], patches: 4, scale: [0.3, 1]}
train: {steps: 2592, batch: 4, lr: 1.2e-3, schedule: linear, hold: 0.2, warmup: 0.02, checks: 2, seed: 1}
