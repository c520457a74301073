# A ledger that keeps every receipt, beside a table that is larger and never grows.
use nqp;
class Receipt { has $.scan; }
class Ledger { has @.receipts; }

my $table = buf8.allocate(20_000_000);
my $ledger = Ledger.new;
for ^3 {
    $ledger.receipts.push(Receipt.new(scan => buf8.allocate(8192))) for ^300;
    nqp::force_gc();
}
say $ledger.receipts.elems + $table.elems;
