# Keeps an inverted index of the latest documents in a stream. Most of the work is making and
# dropping strings, arrays and hashes.
my ( $document_count, $window, $words_per_document ) = ( shift // 2000, shift // 400, 60 );
my $random_state = 1;

sub random_below {
    $random_state = ( $random_state * 1103515245 + 12345 ) % 2147483648;
    return ( $random_state >> 8 ) % $_[0];
}

my ( %positions, @latest );
for my $id ( 1 .. $document_count ) {
    my @words = map { 'w' . random_below( 1 + random_below(5000) ) } 1 .. $words_per_document;
    push @{ $positions{ $words[$_] }{$id} }, $_ for 0 .. $#words;
    push @latest, { id => $id, text => "@words" };
    next if @latest <= $window;

    my $oldest = shift @latest;
    for my $word ( split ' ', $oldest->{text} ) {
        delete $positions{$word}{ $oldest->{id} };
        delete $positions{$word} unless %{ $positions{$word} };
    }
}
print scalar( keys %positions ), " words\n";
