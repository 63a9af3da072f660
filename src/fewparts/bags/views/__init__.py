"""Ways to score a bag for each class: by a vector that describes it, or by its instances."""

from fewparts.bags.views._drs import SubspaceSVMs
from fewparts.bags.views._exemplars import ExemplarWitness, Whitening
from fewparts.bags.views._instances import KERNELS, AnyWitness, InstanceMap
from fewparts.bags.views._pooled import PooledMembers
from fewparts.bags.views._ridge import KernelRidge
from fewparts.bags.views._training import Sizes, ViewPlan, ViewTrainer
from fewparts.bags.views._view import Dictionaries, View, ViewKind, gathered, score_bags, sources_of
from fewparts.bags.views._witness import Witness
