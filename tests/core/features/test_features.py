import cv2
import numpy as np
import pytest
from scipy import ndimage, stats
from skimage import color, data, feature, measure
from sklearn.linear_model import Ridge

from support.videos import scene
from vsum_core.features import hsv_lbp, moments, quality, scspm
from vsum_core.features.histogram import hellinger_histogram
from vsum_core.features.skew import skew_rad

RGB = scene(0, (256, 144))
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)


def test_histograms_have_unit_length_and_disjoint_colours_are_root_two_apart():
    red, blue = (hellinger_histogram(np.full((4, 4, 3), each, np.uint8), 16) for each in ((255, 0, 0), (0, 0, 255)))
    assert np.linalg.norm(hellinger_histogram(RGB, 16)) == pytest.approx(1)
    assert np.linalg.norm(red - blue) == pytest.approx(2**0.5)


def test_blur_is_cretes_measure():
    shares = []
    for axis in (0, 1):
        before, after = (
            np.abs(np.diff(each, axis=axis)) for each in (GREY * 1.0, ndimage.uniform_filter1d(GREY * 1.0, 9, axis))
        )
        shares.append(1 - np.maximum(0, before - after).sum() / before.sum())
    assert quality.blur(GREY) == pytest.approx(max(shares), abs=1e-4)
    assert quality.blur(np.zeros((20, 20), np.uint8)) == 1


def test_blur_rises_and_focus_falls_with_a_known_blur_as_scikit_image_finds():
    pictures = [GREY] + [cv2.GaussianBlur(GREY, (0, 0), sigma) for sigma in (1, 2, 4)]
    blurs = [quality.blur(each) for each in pictures]
    assert np.corrcoef(blurs, [measure.blur_effect(each) for each in pictures])[0, 1] > 0.98
    assert (np.diff(blurs) > 0).all()
    assert (np.diff([quality.focus(each) for each in pictures]) < 0).all()


def test_black_bars_do_not_change_a_pictures_measures():
    barred = np.pad(RGB // 2 + 100, ((0, 0), (60, 60), (0, 0)))
    assert quality.measure(barred) == pytest.approx(quality.measure(RGB // 2 + 100), abs=0.01)


@pytest.mark.parametrize("degrees", [0, 3, -10, 22])
def test_skew_finds_a_known_tilt(degrees):
    tilted = cv2.warpAffine(data.checkerboard(), cv2.getRotationMatrix2D((100, 100), -degrees, 1.4), (200, 200))
    assert np.degrees(skew_rad(tilted)) == pytest.approx(degrees, abs=0.75)


def test_no_lines_means_no_skew():
    assert skew_rad(np.full((144, 256), 128, np.uint8)) == 0


@pytest.mark.parametrize(("turns", "orientation"), [(0, 0), (3, 2), (2, 4), (1, 6)])
def test_sift_puts_a_ramp_in_the_bin_of_its_direction(turns, orientation):
    ramp = np.rot90(np.tile(np.arange(0, 256, 4, dtype=np.uint8), (64, 1)), turns)
    descriptor = scspm.dense_sift(np.ascontiguousarray(ramp))[3, 3].reshape(16, 8)
    assert descriptor == pytest.approx(np.eye(8)[[orientation] * 16] / 4, abs=0.01)


def test_the_code_is_the_ridge_solution_of_eq_10():
    descriptor = scspm.dense_sift(GREY)[8, 15]
    expected = Ridge(alpha=0.15, fit_intercept=False).fit(scspm.dictionary().T, descriptor).coef_
    assert descriptor @ scspm.coder(0.15) == pytest.approx(expected, abs=1e-5)


def test_scspm_pools_the_strongest_codes_over_a_pyramid():
    vector = scspm.scspm(GREY, 0.15)
    strongest = np.abs(scspm.dense_sift(GREY).reshape(-1, 128) @ scspm.coder(0.15)).max(axis=0)
    assert vector.shape == (21 * 1024,)
    assert vector[:1024] / vector[0] == pytest.approx(strongest / strongest[0], rel=1e-3)


def test_the_sketch_keeps_distances():
    first, second = scspm.scspm(GREY, 0.15), scspm.scspm(GREY[::-1].copy(), 0.15)
    assert np.linalg.norm(scspm.sketch(first) - scspm.sketch(second)) == pytest.approx(
        np.linalg.norm(first - second), rel=0.1
    )


def test_the_lbp_histogram_is_scikit_images_with_a_strict_comparison():
    # On the negative, scikit-image's >= gives the complement of the paper's >, which is just as uniform.
    codes = feature.local_binary_pattern(255 - GREY, 8, 1, "nri_uniform")[1:-1, 1:-1].astype(int)
    expected = np.bincount(codes.ravel(), minlength=59) / codes.size
    assert np.sort(hsv_lbp.lbp_histogram(GREY)) == pytest.approx(np.sort(expected), abs=1e-3)
    assert hsv_lbp.lbp_histogram(np.full((9, 9), 7, np.uint8))[0] == 1


def test_the_72_bins_follow_eq_2():
    hue, saturation, value = color.rgb2hsv(RGB).reshape(-1, 3).T
    levels = [np.digitize(each, [0.2, 0.7], right=True) for each in (saturation, value)]
    bins = (
        9 * (np.digitize(hue * 360, [20.5, 40.5, 75.5, 155.5, 190.5, 270.5, 295.5, 315.5]) % 8)
        + 3 * levels[0]
        + levels[1]
    )
    assert hsv_lbp.colour_histogram(RGB) == pytest.approx(np.bincount(bins, minlength=72) / len(bins), abs=3e-3)


def test_texture_is_scikit_images_glcm():
    matrix = feature.graycomatrix(GREY // 16, [1], np.arange(4) * np.pi / 4, 16, symmetric=True, normed=True)
    expected = [feature.graycoprops(matrix, name).mean() for name in ("ASM", "contrast", "correlation", "homogeneity")]
    assert moments.texture(GREY) == pytest.approx(expected)


def test_colour_moments_and_entropy_match_independent_answers():
    channels = color.rgb2hsv(RGB).reshape(-1, 3).T
    expected = [each for c in channels for each in (c.mean(), c.std(), np.cbrt(stats.moment(c, 3)))]
    pairs = GREY.astype(int) * 256 + np.round(ndimage.uniform_filter(GREY * 1.0, 3, mode="mirror"))
    assert moments.colour_moments(RGB) == pytest.approx(expected, abs=0.01)
    assert moments.entropy_2d(GREY) == pytest.approx(measure.shannon_entropy(pairs), abs=1e-3)
