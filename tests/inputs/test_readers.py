import numpy as np
import pytest

from scalesweep.inputs.arrays import checked_shape
from scalesweep.inputs.spectra import read_spectrum
from scalesweep.inputs.tables import read_bodies
from support import DATA

BODIES = {
    "clean": "mass,x,y,z,vx,vy,vz\n1500,1,2,3,4,5,0.5\n",
    "windows": "\ufeffMASS;X;Y;Z;VX;VY;VZ;\r\n;;;;;;;\r\n1500;1;2;3;4;5;0,5;\r\n",
    "tabs with names": "name\tvz\tvy\tvx\tz\ty\tx\tMass [kg]\nThe Sun\t0.5\t5\t4\t3\t2\t1\t1500\n",
    "fortran": (
        "Bodies of run 7, 2026\n\n#  mass  x  y  z  vx  vy  vz\n 1.5D+03  1.  2 3 4 5 5.0d-1 # "
        "Sun\n"
    ),
    "# in a name": "name,mass,x,y,z,vx,vy,vz\nComet #3,1500,1,2,3,4,5,0.5 # new\n",
    "failed name": "name,mass,x,y,z,vx,vy,vz\n#N/A,1500,1,2,3,4,5,0.5\n# Io,1,1,1,1,1,1,1\n",
    "commented out": "m x y z vx vy vz\n#1 1 1 1 1 1 1\n# 1 1 1 1 1 1 1\n1500 1 2 3 4 5 .5\n####",
    "three-digit exponent": "mass x y z vx vy vz\n0.15+004 1 2 3 4 5 0.5\n",
    "quoted": '"mass", "x", "y", "z", "vx", "vy", "vz"\n% a note\n'
    '"1500", "1", "2", "3", "4", "5", "0.5"',
}


def saved(folder, text):
    (folder / "table").write_bytes(text.encode())
    return folder / "table"


@pytest.mark.parametrize("form", BODIES)
def test_bodies_as_people_save_them(form, tmp_path):
    found = read_bodies(saved(tmp_path, BODIES[form]))
    assert [part.tolist() for part in found] == [[1500], [[1, 2, 3]], [[4, 5, 0.5]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4,5,6,7\n", "needs a header"),
        ("7 1 2 3 4 5 6 7\n", "its 8 columns, such as 'id mass x y z vx vy vz'"),
        ("mass,x,y,z,vx,vy,vz\n#N/A,2,3,4,5,6,7\n1,2,3,4,5,6,7\n", "line 2: mass is '#N/A'"),
        ("mass;x;y;z;vx;vy;vz\n1;2;3;4;5;6;7\n#DIV/0!;2;3;4;5;6;7\n", "line 3: mass is '#DIV/0!'"),
        ("mass,x,y,z,vx,vy,vz\n1,2,3,4,5,6,7\n####,2,3,4,5,6,7\n", "line 3: mass is '####'"),
        ("mass,x,y,z,vx,vy,vz\n1,2,3,4,5,6,7\n###,###,3,4,5,6,7\n", "line 3: mass is '###'"),
        ("mass,x,y,z,vx,vy,vz\n1,2,3,4,5,6,7\n#Error,2,3,4,5,6,7\n", "line 3: mass is '#Error'"),
        ("mass,x,y,z,vx,vy,vz\n1,2,3,4,5,6,#REF!\n", "line 2: vz is '#REF!'"),
        ("mass x y z vx vy vz\n1 2 3 4 5 6 7\n#WERT! 2 3 4 5 6 7\n", "line 3: mass is '#WERT!'"),
        ("id,mass,x,y,z,vx,vy,vz\n#1,1,2,3,4,5,6,7\n2,1,2,3,4,5,6,7", "line 2 .* comment or a row"),
        ("mass,x,y,z,vx,vz\n1,2,3,4,5,6\n", "'vy' is missing"),
        ("mass,x,y,z,vx,vy,vz\n1,(2),3,4,5,6,7\n", "line 2: x is"),
        ("mass,x,y,z,vx,vy,vz\n1,2,3,4,5,6,7\n1,2,3,4,5,6\n", "line 3 has 6 columns"),
        ("mass,x,y,z,vx,vy,vz\n1,2,,4,5,6,7\n1,2,3,4,5,6,7\n", "line 2: y is ''"),
        ("mass,x,y,z,vx,vy,vz\n1,2,nan,4,5,6,7\n", "line 2: y is 'nan'"),
        ("mass;x;y;z;vx;vy;vz\n1,500;2;3;4;5;6;7\n", "decimals or thousands"),
        ("mass,x,x,y,z,vx,vy,vz\n1,2,2,3,4,5,6,7\n", "'x' twice"),
        ("mass,x,y,z,vx,vy,vz\n", "no row of numbers"),
    ],
)
def test_an_ambiguous_table_names_the_cause(text, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        read_bodies(saved(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "0.1 2e3\n1.0 60\n",
        "# Matter power spectrum P(k) at z=0\n# for k=0.1 to 1 h/Mpc\n#  1:k (h/Mpc)   2:P "
        "(Mpc/h)^3\n 0.1 2e3\n 1 60\n",
        "#  k/h  P\n 0.1000E+00 0.2000E+04\n 0.1000E+01 0.6000E+02\n",
        "P(k);K\n60;1\n2000;0,1\n",
        "k P_nl P_lin Delta^2 z\n0.1 1 2e3 1 0\n1 1 60 1 0\n",
        "k,P,Remarks\n0.1,2e3,first shell\n1,60,\n",
        "k;P;Remarks\n0,1;2e3;\n1;60;noisy\n",
        "k, P, from CAMB\n0.1 2e3\n1 60\n",
        *(
            f"{header}\n0.1 2e3\n1 60\n"
            for header in (
                "# k [h/Mpc]  P(k) [Mpc^3/h^3]",
                "# k [h Mpc^-1]  Plin [h^-3 Mpc^3]",
                "# k [h Mpc⁻¹]  P [(h⁻¹ Mpc)³]",
                r"# k [$h\,{\rm Mpc}^{-1}$]  P [$(\mathrm{Mpc}/h)^{3}$]",
                "# k (h/Mpc)  P (Mpc**3 h**-3)",
                "# linear P at z=0, for ICs starting at z = 49",
                "# A_s=2.1e-9 at k=0.05/Mpc, r_drag = 147.1 Mpc, z* = 1090, z_eq=3400",
                "# k in h/Mpc, P in (Mpc/h)^3",
                "# H0 = 67.7 km/s/Mpc, pivot = 0.05 1/Mpc, z_reio = 7.7, A = 2e-9, z = 0\n# k P",
                "# Eisenstein-Hu transfer function, no halofit, evenly spaced in log k",
            )
        ),
    ],
)
def test_spectra_as_programs_write_them(text, tmp_path):
    assert [part.tolist() for part in read_spectrum(saved(tmp_path, text))] == [
        [0.1, 1],
        [2000, 60],
    ]


def test_real_spectra():
    for name in ("power_camb.txt", "power_eisenstein_hu.txt"):
        np.testing.assert_array_equal(read_spectrum(DATA / name), np.loadtxt(DATA / name).T)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("# k [1/Mpc]  P [Mpc^3]", "1/Mpc.* without h"),
        ("# k [Mpc^-1]  Plin", "without h"),
        ("# k [h/Mpc]  P [Mpc³]", "without h"),
        ("# k [h/kpc]  P [(kpc/h)^3]", "other than Mpc"),
        ("# k in 1/Mpc, P in Mpc^3\n# k P", "without h"),
        ("# k Delta^2", "Delta.* another quantity"),
        ("k,Δ²(k)", "another quantity"),
        ("# Matter density power at z=0 with k in 1/Mpc", "without h"),
        ("k_per_Mpc P_Mpc3", "without h"),
        ("# units: Mpc (no h)", "without h"),
        ("# z = 0,5", "z = 0.5"),
        ("# k P_z2", "z = 2"),
        ("# nonlinear spectrum, no neutrinos", "another quantity"),
        ("# r xi", "another quantity"),
        ("# k T(k)", "another quantity"),
        ("# log10(k) log10(P)", "another quantity"),
        ("# Dimensionless power\n# k P", "another quantity"),
        ("# Non-linear spectrum\n# k P", "another quantity"),
        ("# k P_nl", "another quantity"),
        ("# Matter power spectrum P(k) at redshift z=49\n# 1:k (h/Mpc)  2:P (Mpc/h)^3", "z = 49"),
        ("Redshift: 0.5\nk P", "z = 0.5"),
        ("# k P(z=2)", "z = 2"),
        ("# a = 0.02", "a = 0.02"),
        ("#N/A 5", "line 1: k is '#N/A'"),
        ("0.01 #N/A", "line 1: p is '#N/A'"),
    ],
)
def test_a_spectrum_that_says_it_is_something_else_is_refused(header, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        read_spectrum(saved(tmp_path, f"{header}\n0.1 2\n1 3\n"))


def test_a_column_of_redshifts_counts(tmp_path):
    with pytest.raises(ValueError, match="z = 3"):
        read_spectrum(saved(tmp_path, "z,k,P\n3,0.1,2\n3,1,3\n"))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[1, np.nan]]), r"NaN at index \(0, 1\)"),
        (np.array([[1e300]]), "past float32"),
        (np.ones(3), r"shape \(3,\)"),
        (np.ones((2, 2), complex), "complex128"),
        (np.array([[{}]], object), "pickles"),
    ],
)
def test_an_unfit_array_names_the_cause(array, cause, tmp_path):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=cause):
        checked_shape("field", tmp_path / "a.npy", dimensions=[2], dtype="float32")


def test_a_row_of_totals_is_no_body(tmp_path):
    (tmp_path / "t.csv").write_text("name,m,x,y,z,vx,vy,vz\nSun,1,0,0,0,0,0,0\nTotal,1,0,0,0,0,0,0")
    with pytest.raises(ValueError, match="'Total', is no body"):
        read_bodies(tmp_path / "t.csv")
