"""Conversions between units of area and yield."""

M2_PER_HA = 10_000
MU_PER_HA = 15
KG_MU_PER_T_HA = 1000 / MU_PER_HA
T_HA_PER_G_M2 = M2_PER_HA / 1_000_000
