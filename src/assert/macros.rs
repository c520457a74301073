/// Asserts how many heap bytes a value takes: `<=`, `<` or `==` a number.
///
/// It also fails if the value cannot be measured whole. A failure shows the
/// heaviest field paths, after an optional message as in `assert!`.
///
/// ```
/// let squares: Vec<u64> = (0..100).map(|n| n * n).collect();
/// heapwalk::assert_size!(squares, == 800);
/// heapwalk::assert_size!(squares, <= 1024, "with {} squares", squares.len());
/// ```
#[macro_export]
macro_rules! assert_size {
    ($value:expr, $operator:tt $limit:expr $(, $($message:tt)*)?) => {
        $crate::__macros::or_panic($crate::__macros::check_size(
            &$value,
            stringify!($value),
            $crate::__limit!($operator $limit),
            $crate::__message!($($($message)*)?),
        ))
    };
}

/// As [`assert_size!`], for the bytes that dropping the value would free.
///
/// ```
/// let shared = std::sync::Arc::new([0u8; 1000]);
/// heapwalk::assert_retained!(shared.clone(), == 0);
/// ```
#[macro_export]
macro_rules! assert_retained {
    ($value:expr, $operator:tt $limit:expr $(, $($message:tt)*)?) => {
        $crate::__macros::or_panic($crate::__macros::check_retained(
            &$value,
            stringify!($value),
            $crate::__limit!($operator $limit),
            $crate::__message!($($($message)*)?),
        ))
    };
}

/// Asserts what each element costs as a structure grows.
///
/// It builds the structure with 0 elements and with each count (by default 100,
/// 1,000 and 10,000), and divides the difference by the count.
///
/// ```
/// let build = |count| Vec::from_iter(0..count as u64);
/// heapwalk::assert_bytes_per_element!(build, == 8);
/// heapwalk::assert_bytes_per_element!(build, <= 16, counts = 1..50);
/// ```
#[macro_export]
macro_rules! assert_bytes_per_element {
    ($build:expr, $operator:tt $limit:expr $(,)?) => {
        $crate::assert_bytes_per_element!($build, $operator $limit, counts = [100, 1_000, 10_000])
    };
    ($build:expr, $operator:tt $limit:expr, counts = $counts:expr $(,)?) => {
        $crate::__macros::check_per_element($build, $counts, $crate::__limit!($operator $limit))
    };
}

/// Asserts a type's inline size, and optionally its alignment and the offsets
/// of its fields. A failure maps the fields that are listed, and the padding.
///
/// ```
/// #[repr(C)]
/// struct Entry {
///     is_live: bool,
///     key: u32,
///     age: u16,
/// }
///
/// heapwalk::assert_layout!(Entry, size <= 12);
/// heapwalk::assert_layout!(Entry, size == 12, align == 4, { is_live: 0, key: 4, age });
/// ```
#[macro_export]
macro_rules! assert_layout {
    (
        $type:ty, size $size_operator:tt $size:expr
        $(, align $align_operator:tt $align:expr)?
        $(, { $($field:tt $(: $offset:expr)?),* $(,)? })? $(,)?
    ) => {
        $crate::__macros::check_layout::<$type>(
            $crate::__limit!($size_operator $size),
            &[$($crate::__limit!($align_operator $align))?],
            &mut [$($($crate::__macros::FieldLayout::new(
                stringify!($field),
                ::core::mem::offset_of!($type, $field),
                |value: &$type| &raw const value.$field,
                &[$($offset)?],
            )),*)?],
        )
    };
}

/// Asserts that a value does not keep growing while a step is repeated.
///
/// The step gets the value and its own number. It runs `warm_up` times (by default 1,000) and then
/// `steps` times more (15 times as many, and at least 15,000), while the value is captured 26 times.
/// A failure names the paths that kept growing. Noise and a single resize pass, and so can a leak
/// that happens less than once in an eighth of the run.
///
/// ```
/// let mut recent = std::collections::VecDeque::new();
/// heapwalk::assert_no_growth!(recent, |recent, step| {
///     recent.push_front(step.to_string());
///     recent.truncate(100);
/// });
/// heapwalk::assert_no_growth!(recent, |recent, _| recent.rotate_left(1), warm_up = 10, steps = 100);
/// ```
#[macro_export]
macro_rules! assert_no_growth {
    ($value:expr, $step:expr $(, warm_up = $warm_up:expr)? $(, steps = $steps:expr)? $(,)?) => {{
        let warm_up: usize = [$($warm_up,)? 1_000][0];
        let steps = [$($steps,)? warm_up.saturating_mul(15).max(15_000)][0];
        $crate::__macros::check_no_growth(&mut $value, stringify!($value), (warm_up, steps), $step)
    }};
}

/// Asserts that a value takes no more heap bytes than its baseline, which is
/// the file `baselines/NAME.size` beside the test's source.
///
/// A failure shows which field paths grew. With `HEAPWALK_UPDATE=1` the file is
/// written instead, unless `CI` is set.
///
/// `tolerance = 10%` allows so much more. `within = 10%` also fails once the baseline is
/// that much larger than the value, so that what has been saved is not lost again unseen.
///
/// ```no_run
/// # let index = vec![0u8];
/// heapwalk::assert_baseline!(index, "index-of-the-manual");
/// heapwalk::assert_baseline!(index, "index-of-the-manual", within = 5%, "with {} words", index.len());
/// ```
#[macro_export]
macro_rules! assert_baseline {
    ($value:expr, $name:expr, tolerance = $percent:tt % $(, $($message:tt)*)?) => {
        $crate::__baseline!($value, $name, $percent, false, $($($message)*)?)
    };
    ($value:expr, $name:expr, within = $percent:tt % $(, $($message:tt)*)?) => {
        $crate::__baseline!($value, $name, $percent, true, $($($message)*)?)
    };
    ($value:expr, $name:expr, $option:ident = $($rest:tt)*) => {
        compile_error!("write `tolerance = 10%` or `within = 10%`")
    };
    ($value:expr, $name:expr $(, $($message:tt)*)?) => {
        $crate::__baseline!($value, $name, 0, false, $($($message)*)?)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __baseline {
    ($value:expr, $name:expr, $percent:expr, $is_tight:expr, $($message:tt)*) => {
        $crate::__macros::check_baseline_with(
            &$value,
            stringify!($value),
            ::core::convert::AsRef::<str>::as_ref(&$name),
            (
                &$crate::__macros::package_folder(option_env!("CARGO_PKG_NAME"), option_env!("CARGO_MANIFEST_DIR")),
                file!(),
            ),
            $crate::__macros::Tolerance { percent: $percent, is_tight: $is_tight },
            $crate::__message!($($message)*),
        )
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __limit {
    (<= $bytes:expr) => {
        $crate::__macros::Limit::new("<=", $bytes)
    };
    (< $bytes:expr) => {
        $crate::__macros::Limit::new("<", $bytes)
    };
    (== $bytes:expr) => {
        $crate::__macros::Limit::new("==", $bytes)
    };
    ($($other:tt)*) => {
        compile_error!("write a limit as `<= bytes`, `< bytes` or `== bytes`")
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __message {
    () => { ::core::option::Option::None };
    ($($message:tt)+) => { ::core::option::Option::Some(format_args!($($message)+)) };
}
