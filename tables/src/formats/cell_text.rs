//! A cell of a workbook is the text that it stands for: no `10001.0`, no serial number, and no lost zero.

use calamine::{Data, ExcelDateTime};

use crate::{float_text, time_text};

/// How a date cell is spelt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateStyle {
    /// `2022-03-07`, and then any time of day.
    Iso,
    /// `03/07/2022`.
    MonthFirst,
}

/// A format such as `00000` or `000-00-0000`, which shows zeros that the number lacks.
pub(super) fn digit_mask(format: &str) -> Option<String> {
    let mask = format.split(';').next()?.replace(['\\', '"'], "");
    (mask.matches('0').count() > 1 && mask.bytes().all(|byte| b"0- ".contains(&byte))).then_some(mask)
}

pub(super) fn text(cell: Data, mask: Option<&str>, dates: DateStyle) -> String {
    let number = match cell {
        Data::Float(number) => float_text(number),
        Data::Int(number) => number.to_string(),
        Data::DateTime(time) => return date_text(&time, dates),
        Data::DateTimeIso(iso) => return styled(time_text(&iso), dates),
        Data::String(text) => return text,
        other => return other.to_string(),
    };
    let Some(mask) = mask.filter(|_| number.bytes().all(|byte| byte.is_ascii_digit())) else { return number };
    let mut digits = number.chars().rev();
    let shown: Vec<char> =
        mask.chars().rev().map(|c| if c == '0' { digits.next().unwrap_or('0') } else { c }).collect();
    shown.into_iter().chain(digits).collect::<Vec<_>>().into_iter().rev().collect()
}

fn date_text(time: &ExcelDateTime, dates: DateStyle) -> String {
    const LAST_DAY: f64 = 2_958_466.0;
    if time.is_duration() || !(0.0..LAST_DAY).contains(&time.as_f64()) {
        return float_text(time.as_f64());
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let clock = format!("{hour:02}:{minute:02}:{second:02}");
    if time.as_f64() < 1.0 {
        clock
    } else {
        styled(time_text(&format!("{year:04}-{month:02}-{day:02} {clock}")), dates)
    }
}

fn styled(iso: String, dates: DateStyle) -> String {
    match iso.splitn(4, ['-', ' ']).collect::<Vec<_>>()[..] {
        [year, month, day, ..] if dates == DateStyle::MonthFirst => format!("{month}/{day}/{year}"),
        _ => iso,
    }
}
