"""A network of layer objects, with its training step: sorus run examples/layers.py"""

from dataclasses import dataclass

import numpy as np
from sorus import hyper_map, ops, value_and_grad


@dataclass
class Dense:
    weight: np.ndarray
    bias: np.ndarray

    def __call__(self, x):
        return x @ self.weight + self.bias


@dataclass
class Net:
    hidden: Dense
    output: Dense

    def __call__(self, x):
        return self.output(np.tanh(self.hidden(x)))


def dense(inputs, outputs):
    weight = np.sin(np.arange(1.0, inputs * outputs + 1) ** 2).reshape(inputs, outputs)
    return Dense(weight, np.zeros(outputs))


def forward(net, x, labels):
    logits = net(x)
    return -np.mean(ops.log_softmax(logits)[np.arange(len(x)), labels]), logits


def train_step(net, x, labels):
    (loss, logits), slopes = value_and_grad(forward, has_aux=True)(net, x, labels)
    return hyper_map(lambda w, g: w - 0.5 * g, net, slopes), loss, logits


def main():
    x, labels = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array([0, 1, 1, 0])
    net = Net(dense(2, 4), dense(4, 2))
    for _ in range(150):
        net, loss, logits = train_step(net, x, labels)
    assert (logits.argmax(axis=1) == labels).all(), "exclusive or has not been learnt"
    return loss
