//! `waste`, beside what the fixes that it stands for really save.

use std::path::PathBuf;

use heapwalk::Walk;
use serde_json::{Value, json};

use crate::Folder;
use crate::common::*;

#[derive(Walk)]
struct Order {
    country: String,
    note: String,
    coupons: Vec<u64>,
}

#[derive(Walk)]
struct Shop {
    orders: Vec<Order>,
}

fn shop() -> Shop {
    let order = |number: usize| Order {
        country: ["Deutschland", "Österreich"][number % 2].to_owned(),
        note: format!("the same beginning, and then {number:03}"),
        coupons: Vec::with_capacity(4),
    };
    let mut orders = Vec::with_capacity(150);
    orders.extend((0..100).map(order));
    orders.iter_mut().for_each(|order| order.note.shrink_to_fit());
    Shop { orders }
}

fn file_of(folder: &Folder, shop: &Shop, excerpt_bytes: usize) -> PathBuf {
    heapwalk::snapshot::append(
        folder.path("shop.heapwalk"),
        &heapwalk::capture_with_excerpts(shop, excerpt_bytes),
    )
    .unwrap();
    folder.path("shop.heapwalk")
}

#[test]
fn each_row_is_what_its_fix_saves() {
    let (folder, mut shop) = (Folder::new(), shop());
    // The notes are cut where they are still alike.
    let rows = json("waste {}", &[&file_of(&folder, &shop, 16)])["rows"].take();
    let mut saved_by = |fix: fn(&mut Shop)| {
        let before = heapwalk::measure(&shop).bytes();
        fix(&mut shop);
        before - heapwalk::measure(&shop).bytes()
    };
    let expected = json!([
        ["spare capacity", "Shop.orders", 1, saved_by(|shop| shop.orders.shrink_to_fit())],
        [
            "empty collections",
            "Shop.orders[].coupons",
            100,
            saved_by(|shop| shop.orders.iter_mut().for_each(|order| order.coupons = Vec::new()))
        ],
        [
            "equal strings",
            "Shop.orders[].country",
            98,
            saved_by(|shop| shop.orders[2..].iter_mut().for_each(|order| order.country = String::new()))
        ],
    ]);
    let found = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["waste"], row["place"], row["count"], row["bytes"]]));
    assert_eq!(Value::from_iter(found), expected);
    assert!(text("waste {}", &[&file_of(&folder, &shop, 16)]).starts_with("No waste was found."));
}

#[test]
fn it_says_when_the_file_has_no_strings() {
    let folder = Folder::new();
    let answer = text("waste {}", &[&file_of(&folder, &shop(), 0)]);
    assert!(answer.starts_with("Up to 6,800 of") && answer.contains("no whole strings"), "{answer}");
}
